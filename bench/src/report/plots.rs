//! Inline SVG.

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::rows::{Row, duration, iteration_name, number};
use crate::results::statistics::Estimate;
use crate::results::{Cell, Kind};

/// Levels 0 to 4, in colours that the colour-blind can tell apart.
pub const LEVELS: [RGBColor; 5] = [
    RGBColor(153, 153, 153),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(0, 90, 160),
];
pub const DEOPTIMIZATION: RGBColor = RGBColor(204, 30, 30);
const FONT: (&str, u32) = ("sans-serif", 14);
const GRID: RGBColor = RGBColor(232, 232, 232);

fn level_colour(level: u8) -> RGBColor {
    LEVELS[usize::from(level.min(4))]
}

/// The library escapes the texts.
fn figure(
    caption: &str,
    size: (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Result<()>,
) -> Result<Markup> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw(&area)?;
        area.present()?;
    }
    Ok(html! { figure { figcaption { (caption) } (PreEscaped(svg)) } })
}

pub fn key(entries: &[(&str, RGBColor)]) -> Markup {
    html! {
        @for (name, RGBColor(red, green, blue)) in entries {
            span style=(format!("color: rgb({red} {green} {blue})")) { " ■\u{a0}" } (name)
        }
    }
}

fn top(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max).max(1e-9) * 1.05
}

/// A bar for each column, with its interval. A program's is its time.
pub fn speeds(kind: &Kind, rows: &[Row]) -> Result<Markup> {
    let is_time = *kind == Kind::Program;
    let shown = |row: &Row| match (is_time, row.peak.useful_interval()) {
        (true, range) => Estimate { value: 1.0 / row.peak.value, interval: range.map(|it| (1.0 / it.1, 1.0 / it.0)) },
        (false, interval) => Estimate { interval, ..row.peak },
    };
    let (caption, label): (String, fn(f64) -> String) = match is_time {
        true => ("Time from start to exit".into(), duration),
        false => (format!("Peak speed, in {} per second", iteration_name(kind).1), number),
    };
    let count = rows.len() as u32;
    let widest = rows.iter().map(|row| row.cell.column.name.chars().count()).max().unwrap_or(0).min(45) as u32;
    let limit = top(rows.iter().map(shown).map(|bar| bar.interval.map_or(bar.value, |(_, high)| high)));
    figure(&caption, (1080, 26 * count + 40), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin_right(20)
            .x_label_area_size(30)
            .y_label_area_size(8 * widest + 20)
            .build_cartesian_2d(0.0..limit, f64::from(count)..0.0)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh().y_labels(0).light_line_style(TRANSPARENT).bold_line_style(GRID);
        mesh.label_style(FONT).x_label_formatter(&|&value| label(value)).draw()?;
        for (row, y) in rows.iter().zip((0..).map(f64::from)) {
            let colour = if row.cell.column.is_peer { LEVELS[0] } else { LEVELS[4] };
            let Estimate { value, interval } = shown(row);
            chart.draw_series([Rectangle::new([(0.0, y + 0.15), (value, y + 0.85)], colour.filled())])?;
            chart.draw_series(
                interval.map(|(low, high)| ErrorBar::new_horizontal(y + 0.5, low, value, high, BLACK, 8)),
            )?;
            let label = Text::new(row.cell.column.name.clone(), (0, chart.backend_coord(&(0.0, y + 0.3)).1), FONT);
            area.draw(&label)?;
        }
        Ok(())
    })
}

/// A plot for each column, all on the same axes.
pub fn warm_ups(rows: &[Row]) -> Result<Markup> {
    let points = || rows.iter().flat_map(|row| &row.cell.processes).flat_map(|process| &process.curve);
    let (end, height) = (top(points().map(|point| point.0)), top(points().map(|point| point.1)) * 1.08);
    Ok(html! { @for row in rows { (warm_up(row.cell, end, height)?) } })
}

/// A curve for each process. The marks are those of the first, whose curve is the dark one.
fn warm_up(cell: &Cell, end: f64, height: f64) -> Result<Markup> {
    figure(&cell.column.name, (350, 190), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(6)
            .x_label_area_size(24)
            .y_label_area_size(48)
            .build_cartesian_2d(0.0..end, 0.0..height)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(5).y_labels(5).light_line_style(TRANSPARENT).bold_line_style(GRID).label_style(FONT);
        mesh.x_label_formatter(&|time| format!("{time:.1} s")).y_label_formatter(&|&speed| number(speed)).draw()?;
        for (index, process) in cell.processes.iter().enumerate().rev() {
            let style = if index == 0 { BLACK.filled() } else { BLACK.mix(0.25).filled() };
            let radius = if process.curve.len() < 10 { 2 } else { 0 };
            chart.draw_series(LineSeries::new(process.curve.iter().copied(), style))?;
            chart.draw_series(
                process.curve.iter().filter(|_| radius > 0).map(|&point| Circle::new(point, radius, style)),
            )?;
        }
        let Some(jit) = cell.processes.first().and_then(|process| process.jit.as_ref()) else { return Ok(()) };
        let compiles = jit
            .compile_marks
            .iter()
            .map(|&(time, level)| (time, if level == 4 { 0.06 } else { 0.0 }, level_colour(level)));
        let marks = compiles.chain(jit.deoptimization_marks.iter().map(|&time| (time, 0.94, DEOPTIMIZATION)));
        // Of the marks on one pixel, one is enough.
        let (mut drawn, mut ticks) = (std::collections::HashSet::new(), Vec::new());
        for (time, y, colour) in marks.filter(|mark| mark.0 <= end) {
            let is_first = drawn.insert(((time / end * 300.0) as u32, colour.rgb()));
            if is_first {
                ticks.push(PathElement::new([(time, y * height), (time, (y + 0.06) * height)], colour));
            }
        }
        chart.draw_series(ticks)?;
        Ok(())
    })
}

/// A figure that changes in steps.
pub struct Steps {
    pub name: &'static str,
    pub colour: RGBColor,
    pub points: Vec<(f64, f64)>,
}

/// `marks` are the times of deoptimizations.
pub fn timeline(caption: &str, series: &[Steps], marks: &[f64], end: f64, unit: &str) -> Result<Markup> {
    const COLUMNS: f64 = 1000.0;
    let plot = figure(caption, (1080, 190), |area| {
        let (end, height) =
            (end.max(1e-3), top(series.iter().flat_map(|it| &it.points).map(|point| point.1).chain([1.0])));
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .margin_right(30)
            .x_label_area_size(24)
            .y_label_area_size(56)
            .build_cartesian_2d(0.0..end, 0.0..height)?;
        let mut mesh = chart.configure_mesh();
        mesh.y_labels(5).light_line_style(TRANSPARENT).bold_line_style(GRID).label_style(FONT);
        let plain = |value: &f64| ((value * 1e4).round() / 1e4).to_string();
        mesh.x_label_formatter(&|time| plain(time) + unit).y_label_formatter(&plain).draw()?;
        let pixel = |time: f64| (time / end * COLUMNS) as u32;
        for steps in series {
            // Within a pixel, the line goes to the highest value and then to the last.
            let (mut line, mut value) = (vec![(0.0, 0.0)], 0.0);
            for points in steps.points.chunk_by(|first, second| pixel(first.0) == pixel(second.0)) {
                let ((time, last), highest) =
                    (points[points.len() - 1], points.iter().map(|it| it.1).fold(0.0, f64::max));
                line.extend([(time, value), (time, highest), (time, last)]);
                value = last;
            }
            line.push((end, value));
            line.dedup();
            chart.draw_series(LineSeries::new(line, steps.colour.stroke_width(2)))?;
        }
        let marks = marks.chunk_by(|&first, &second| pixel(first) == pixel(second)).map(|times| times[0]);
        chart
            .draw_series(marks.map(|time| PathElement::new([(time, 0.92 * height), (time, height)], DEOPTIMIZATION)))?;
        Ok(())
    })?;
    let names = series.iter().map(|steps| (steps.name, steps.colour));
    let names: Vec<_> = names.chain((!marks.is_empty()).then_some(("deoptimization", DEOPTIMIZATION))).collect();
    Ok(html! { (plot) div.note { (key(&names)) } })
}
