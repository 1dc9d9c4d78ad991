//! Prices as an SVG picture: a panel for each symbol, with chosen stretches marked.

use crate::dates::Moment;
use crate::prices::Quote;
use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const PANEL_SIZE: (u32, u32) = (900, 260);
const LINE: RGBColor = RGBColor(70, 90, 120);
const MARK: RGBColor = RGBColor(213, 94, 0);

/// A symbol, and the dates to mark in its panel.
pub type Stretch<'a> = (&'a str, RangeInclusive<Moment>);

#[derive(Default)]
struct Panel<'a> {
    quotes: Vec<&'a Quote>,
    marked: Vec<RangeInclusive<Moment>>,
}

/// Draws quotes that are in date order. The captions call a stretch `noun`.
pub fn svg<'a>(quotes: &'a [Quote], stretches: impl Iterator<Item = Stretch<'a>>, noun: &str) -> Result<String> {
    ensure!(!quotes.is_empty(), "there are no prices to plot");
    let mut panels: BTreeMap<&str, Panel> = BTreeMap::new();
    for quote in quotes {
        panels.entry(&quote.symbol).or_default().quotes.push(quote);
    }
    for (symbol, dates) in stretches {
        panels.entry(symbol).or_default().marked.push(dates);
    }

    let mut svg = String::new();
    let (width, height) = PANEL_SIZE;
    let picture = SVGBackend::with_string(&mut svg, (width, height * u32::try_from(panels.len())?)).into_drawing_area();
    picture.fill(&WHITE)?;
    for (area, (symbol, panel)) in picture.split_evenly((panels.len(), 1)).into_iter().zip(&panels) {
        let count = panel.marked.len();
        panel.draw(&area, &format!("{symbol}: {count} {noun}{}", if count == 1 { "" } else { "s" }))?;
    }
    picture.present()?;
    drop(picture);
    Ok(svg)
}

impl Panel<'_> {
    /// Quotes stand at equal distances, as on any stock chart, so that weekends leave no gaps.
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, caption: &str) -> Result<()> {
        let prices = || self.quotes.iter().map(|quote| quote.price);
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
            .build_cartesian_2d(0..(self.quotes.len() - 1).max(1), bottom..top)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 15))
            .x_labels(7)
            .y_labels(6)
            .x_label_formatter(&|index| self.quotes.get(*index).map_or_else(String::new, |quote| quote.date.brief()))
            .draw()?;

        let points = |indexes: RangeInclusive<usize>| indexes.map(|index| (index, self.quotes[index].price));
        let index_of = |date: &Moment| self.quotes.partition_point(|quote| quote.date < *date);
        chart.draw_series(LineSeries::new(points(0..=self.quotes.len() - 1), LINE))?;
        for dates in &self.marked {
            let (start, end) = (index_of(dates.start()), index_of(dates.end()));
            chart.draw_series([Rectangle::new([(start, bottom), (end, top)], MARK.mix(0.12).filled())])?;
            chart.draw_series(LineSeries::new(points(start..=end), MARK.stroke_width(2)))?;
        }
        Ok(())
    }
}
