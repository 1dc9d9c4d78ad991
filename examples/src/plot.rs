//! Labelled prices as an SVG picture: a panel for each symbol, with its matches shaded and their steps in colour.

use crate::dates::Moment;
use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;

const PANEL_SIZE: (u32, u32) = (900, 260);
const LEGEND_HEIGHT: u32 = 30;
const LINE: RGBColor = RGBColor(120, 125, 135);
/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 3] = [RGBColor(0, 158, 115), RGBColor(0, 114, 178), RGBColor(213, 94, 0)];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
/// The labels that get a colour.
type Steps = [&'static str; COLOURS.len()];

/// A quote, and its part in a match.
pub struct Row {
    pub symbol: String,
    pub date: Moment,
    pub price: f64,
    pub label: &'static str,
    /// From 1 for each symbol, and 0 for a row in no match.
    pub match_number: u64,
}

/// Draws rows that are in order of symbol and then of date. The captions call a match `noun`.
pub fn svg(rows: &[Row], steps: Steps, noun: &str) -> Result<String> {
    ensure!(!rows.is_empty(), "there are no prices to plot");
    let panels: Vec<_> = rows.chunk_by(|one, other| one.symbol == other.symbol).collect();

    let mut svg = String::new();
    let size = (PANEL_SIZE.0, LEGEND_HEIGHT + PANEL_SIZE.1 * u32::try_from(panels.len())?);
    let picture = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    picture.fill(&WHITE)?;
    let (legend, charts) = picture.split_vertically(LEGEND_HEIGHT);
    draw_legend(&legend, steps)?;
    for (area, rows) in charts.split_evenly((panels.len(), 1)).into_iter().zip(panels) {
        let count = rows.iter().map(|row| row.match_number).max().unwrap_or(0);
        let caption = format!("{}: {count} {noun}{}", rows[0].symbol, if count == 1 { "" } else { "s" });
        draw_panel(&area, rows, steps, &caption)?;
    }
    picture.present()?;
    drop((picture, legend, charts));
    Ok(svg)
}

fn draw_legend(area: &Area, steps: Steps) -> Result<()> {
    for ((step, colour), left) in steps.into_iter().zip(COLOURS).zip((70..).step_by(100)) {
        area.draw(&PathElement::new([(left, 20), (left + 28, 20)], colour.stroke_width(3)))?;
        area.draw(&Text::new(step, (left + 36, 14), ("sans-serif", 18)))?;
    }
    Ok(())
}

/// Rows stand at equal distances, as on any stock chart, so that weekends leave no gaps.
fn draw_panel(area: &Area, rows: &[Row], steps: Steps, caption: &str) -> Result<()> {
    let prices = || rows.iter().map(|row| row.price);
    let (low, high) = (prices().fold(f64::MAX, f64::min), prices().fold(f64::MIN, f64::max));
    let margin = ((high - low) * 0.08).max(high.abs() * 1e-3).max(1e-12);
    let (bottom, top) = (low - margin, high + margin);
    ensure!((top - bottom).is_finite(), "prices from {low:e} to {high:e} are too large to plot");

    let mut chart = ChartBuilder::on(area)
        .caption(caption, ("sans-serif", 20))
        .margin(10)
        .margin_right(45)
        .x_label_area_size(24)
        .y_label_area_size(60)
        .build_cartesian_2d(0..(rows.len() - 1).max(1), bottom..top)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 15))
        .x_labels(7)
        .y_labels(6)
        .x_label_formatter(&|index| rows.get(*index).map_or_else(String::new, |row| row.date.brief()))
        .draw()?;

    let points = |indexes: Range<usize>| indexes.map(|index| (index, rows[index].price));
    let matches = stretches(rows, |row| row.match_number).filter(|&(number, _)| number != 0);
    let shade = |(_, at): (u64, Range<usize>)| [(at.start, bottom), (at.end - 1, top)];
    chart.draw_series(matches.map(|found| Rectangle::new(shade(found), LINE.mix(0.14).filled())))?;
    chart.draw_series(LineSeries::new(points(0..rows.len()), LINE))?;
    for (label, at) in stretches(rows, |row| row.label) {
        // A row's colour goes to the move that led to it.
        if let Some(step) = steps.iter().position(|&step| step == label) {
            let moves = points(at.start.saturating_sub(1)..at.end);
            chart.draw_series(LineSeries::new(moves, COLOURS[step].stroke_width(3)))?;
        }
    }
    Ok(())
}

/// Each stretch of neighbours that have the same value, with that value.
fn stretches<T: PartialEq>(rows: &[Row], value: fn(&Row) -> T) -> impl Iterator<Item = (T, Range<usize>)> {
    rows.chunk_by(move |one, other| value(one) == value(other)).scan(0, move |end, stretch| {
        *end += stretch.len();
        Some((value(&stretch[0]), *end - stretch.len()..*end))
    })
}
