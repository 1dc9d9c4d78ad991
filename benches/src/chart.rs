//! The main table as a chart.

use crate::report::Row;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;
use std::path::Path;

const ROW_HEIGHT: u32 = 26;
const PUSH: RGBColor = RGBColor(230, 159, 0);
const PUSH_ALL: RGBColor = RGBColor(0, 114, 178);

/// Draws bars from 1x on a logarithmic axis, so that twice and half the speed are equally long.
pub fn draw(rows: &[Row], path: &Path) -> Result<(), Box<dyn Error>> {
    if rows.is_empty() {
        return Err("the chart needs a workload of the main table".into());
    }
    let doublings = |row: &Row| [row.push, row.push_all].map(|time| (row.by_hand / time).log2());
    let (low, high) = rows.iter().flat_map(doublings).fold((0.0, 0.0), |(low, high), x| (x.min(low), x.max(high)));
    let label_room = 0.1 * (high - low).max(1.0);
    let (low, high) = ((low - label_room).floor(), (high + label_room).ceil());
    let bottom = -(rows.len() as f64);

    let page = SVGBackend::new(path, (860, 130 + ROW_HEIGHT * rows.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption("Speed relative to hand-written Rust", ("sans-serif", 22))
        .margin(20)
        .margin_left(170)
        .x_label_area_size(45)
        .build_cartesian_2d(low..high, bottom..1.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .x_labels((high - low) as usize + 1)
        .x_label_formatter(&|x| format!("{}{}x", if *x < 0.0 { "1/" } else { "" }, x.abs().exp2()))
        .x_desc("further right is faster")
        .label_style(("sans-serif", 16))
        .draw()?;

    let text = |size, side| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));
    for (index, row) in rows.iter().enumerate() {
        let (x, y) = chart.backend_coord(&(low, -0.5 - index as f64));
        page.draw_text(row.name, &text(16, HPos::Right), (x - 8, y))?;
    }
    for (way, (label, colour)) in [("push", PUSH), ("push_all", PUSH_ALL)].into_iter().enumerate() {
        let bar = |(index, row)| (doublings(row)[way], -(index as f64) - 0.1 - 0.4 * way as f64);
        let bars = rows.iter().enumerate().map(bar);
        chart.draw_series(bars.clone().map(|(x, y)| Rectangle::new([(0.0, y), (x, y - 0.38)], colour.filled())))?;
        chart.draw_series(bars.map(|(x, y)| {
            let (offset, side) = if x < 0.0 { (-4, HPos::Right) } else { (4, HPos::Left) };
            EmptyElement::at((x, y - 0.2)) + Text::new(format!("{:.2}x", x.exp2()), (offset, 0), text(12, side))
        }))?;
        let (x, y) = chart.backend_coord(&(low, 0.5));
        let x = x + 10 + 80 * way as i32;
        page.draw(&Rectangle::new([(x, y - 5), (x + 14, y + 5)], colour.filled()))?;
        page.draw_text(label, &text(16, HPos::Left), (x + 20, y))?;
    }
    chart.draw_series([PathElement::new([(0.0, 0.0), (0.0, bottom)], BLACK)])?;
    Ok(page.present()?)
}
