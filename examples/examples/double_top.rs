//! Finds double tops in closing prices: two peaks, then a fall below the starting price.
//!
//! `cargo run --release --example double_top -- [FILE] [--rows] [--plot FILE.svg]`
//!
//! FILE is a CSV with the columns `Date`, `Close` and `Stock` (or `Symbol`), its rows in any order. Without one, the
//! program reads a made-up sample. `days` counts the rows of a match, so weekends are not among them, nor
//! are days whose price is missing.
//!
//! `--rows` writes every quote instead, with the step that took it (`.` for a match's first) and the number of its match
//! among the stock's. Both are empty for a quote in no match. `--plot` draws the prices, each step in its own colour.

use anyhow::{Context, Result};
use matchregex::prelude::*;
use matchregex_examples::dates::Moment;
use matchregex_examples::plot::{self, Row};
use matchregex_examples::prices::{self, Quote, double_top};
use matchregex_examples::{program, table};
use std::process::ExitCode;

matchregex! {
    /// An output for each match.
    struct DoubleTop {
        input: Quote { symbol: String, date: Moment, price: f64 };
        partition_by: symbol;
        pattern: double_top!(price);
        output: struct Alert {
            symbol: String,
            start: Moment = First(date),
            end: Moment = date,
            days: usize = Count(),
            top: f64 = Max(price),
        };
    }

    /// An output for each quote.
    struct Labels {
        input: Quote { symbol: String, date: Moment, price: f64 };
        partition_by: symbol;
        pattern: double_top!(price);
        rows: each;
        forward_unmatched: true;
        output: Row = Row { symbol: symbol.clone(), date, price, label: Label(), match_number: MatchNumber() };
    }
}

fn main() -> ExitCode {
    program::run("double_top [FILE] [--rows] [--plot FILE.svg]", |arguments| {
        let quotes = arguments.read(prices::sample, prices::read)?;
        if let Some(path) = arguments.plot {
            let svg = picture(&label(&quotes)?)?;
            std::fs::write(&path, svg).with_context(|| format!("cannot write {}", path.display()))?;
        }
        if arguments.rows { rows_to_csv(&label(&quotes)?) } else { to_csv(&find(&quotes)?) }
    })
}

fn find(quotes: &[Quote]) -> Result<Vec<Alert>> {
    let mut alerts = Vec::new();
    DoubleTop::new().push_all(quotes, |alert| alerts.push(alert))?;
    Ok(alerts)
}

/// A row for each quote, by symbol and then by date.
fn label(quotes: &[Quote]) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = quotes.iter().matches(Labels::new()).collect::<Result<_, _>>()?;
    rows.sort_by(|left, right| left.symbol.cmp(&right.symbol));
    Ok(rows)
}

fn to_csv(alerts: &[Alert]) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["symbol", "start", "end", "days", "top"])?;
    for Alert { symbol, start, end, days, top } in alerts {
        let symbol = table::as_text_cell(symbol);
        csv.write_record([symbol, start.brief(), end.brief(), days.to_string(), top.to_string()])?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}

fn rows_to_csv(rows: &[Row]) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(["symbol", "date", "close", "label", "match"])?;
    for Row { symbol, date, price, label, match_number } in rows {
        let number = if *match_number == 0 { String::new() } else { match_number.to_string() };
        csv.write_record([&table::as_text_cell(symbol), &date.brief(), &price.to_string(), *label, &number])?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}

fn picture(rows: &[Row]) -> Result<String> {
    plot::svg(rows, ["rise", "drop", "deep"], "double top")
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "symbol,start,end,days,top\n";
    const CLOSES: [&str; 7] = ["10", "14", "15", "13", "16.5", "15", "9"];

    fn report(file: &str) -> Result<String> {
        to_csv(&find(&prices::read(file, &mut Vec::new())?)?)
    }

    fn drawn(file: &str) -> Result<String> {
        picture(&labelled(file)?)
    }

    fn labelled(file: &str) -> Result<Vec<Row>> {
        label(&prices::read(file, &mut Vec::new())?)
    }

    /// One double top, from 11 to 17 March.
    fn rows(row: impl Fn(usize, &str) -> String) -> Vec<String> {
        CLOSES.iter().enumerate().map(|(index, close)| row(11 + index, close)).collect()
    }

    fn file(symbol: &str) -> String {
        format!("Date,Close,Stock\n{}", rows(|day, close| format!("2024-03-{day},{close},{symbol}\n")).concat())
    }

    #[test]
    fn the_sample_has_its_double_tops() {
        let expected = "\
            ACME,2024-01-04,2024-01-10,5,127.39\n\
            GLOBEX,2024-02-02,2024-02-08,5,46.13\n\
            ACME,2024-02-05,2024-02-13,7,140.53\n\
            GLOBEX,2024-03-22,2024-03-29,6,47.41\n\
            ACME,2024-04-01,2024-04-09,7,123.12\n\
            GLOBEX,2024-04-09,2024-04-16,6,49.42\n\
            ACME,2024-04-11,2024-04-19,7,121.87\n\
            GLOBEX,2024-04-24,2024-04-30,5,49.02\n\
            GLOBEX,2024-05-02,2024-05-08,5,48.9\n\
            ACME,2024-05-02,2024-05-09,6,126.74\n\
            GLOBEX,2024-05-29,2024-06-10,9,50.46\n\
            ACME,2024-06-06,2024-06-14,7,135.6\n";
        assert_eq!(report(&prices::sample()).unwrap(), format!("{HEADER}{expected}"));
    }

    #[test]
    fn every_quote_gets_its_label_and_match() {
        let file = file("X") + "2024-03-08,20,X\n2024-03-18,9.5,X\n2024-03-19,11,X\n2024-03-12,3,A\n";
        let expected = "\
            symbol,date,close,label,match\n\
            A,2024-03-12,3,,\n\
            X,2024-03-08,20,,\n\
            X,2024-03-11,10,.,1\n\
            X,2024-03-12,14,rise,1\n\
            X,2024-03-13,15,rise,1\n\
            X,2024-03-14,13,drop,1\n\
            X,2024-03-15,16.5,rise,1\n\
            X,2024-03-16,15,drop,1\n\
            X,2024-03-17,9,deep,1\n\
            X,2024-03-18,9.5,,\n\
            X,2024-03-19,11,,\n";
        assert_eq!(rows_to_csv(&labelled(&file).unwrap()).unwrap(), expected);
    }

    #[test]
    fn the_rows_tell_of_the_same_matches() {
        let quotes = prices::read(&prices::sample(), &mut Vec::new()).unwrap();
        let (rows, mut alerts) = (label(&quotes).unwrap(), find(&quotes).unwrap());
        assert_eq!(rows.len(), quotes.len());
        alerts.sort_by(|left, right| left.symbol.cmp(&right.symbol));
        let groups = rows.chunk_by(|one, other| (&one.symbol, one.match_number) == (&other.symbol, other.match_number));
        let matches = groups.filter(|rows| rows[0].match_number != 0).map(|rows| (rows[0].date.brief(), rows.len()));
        assert!(matches.eq(alerts.iter().map(|alert| (alert.start.brief(), alert.days))));
    }

    #[test]
    fn the_manual_shows_the_picture_of_the_sample() {
        let (shown, drawn) = (include_str!("../../docs/double_top.svg"), drawn(&prices::sample()).unwrap());
        assert!(shown.lines().eq(drawn.lines()), "run `cargo run --example double_top -- --plot docs/double_top.svg`");
    }

    #[test]
    fn files_saved_in_other_ways_give_the_same_match() {
        let mut newest_first = rows(|day, close| format!("X,3/{day}/2024,\"${close}\"\r\n"));
        newest_first.reverse();
        let european = rows(|day, close| format!("{day}.03.2024; {} ;X\n;;\n", close.replace('.', ",")));
        for file in [
            file("X"),
            file("X") + &file("X"),
            file("X").replace("Stock\n", "Stock\n,USD,\n") + "2024-03-14 12:00,null,X\nTotal,92.5\n",
            format!("symbol,date,close\r\n{}", newest_first.concat()),
            format!("Kurse\n\nDate;Close;Stock\n{}", european.concat()),
        ] {
            assert_eq!(report(&file).unwrap(), format!("{HEADER}X,2024-03-11,2024-03-17,7,16.5\n"), "{file}");
        }
        assert_eq!(report("Date,Close,Stock\n").unwrap(), HEADER);
    }

    #[test]
    fn prices_stay_in_order_when_the_clocks_go_back() {
        let times = ["02:10+02", "02:30+02", "02:50+02", "02:10+01", "02:30+01", "02:50+01", "03:10+01"];
        let rows: String =
            times.iter().zip(CLOSES).map(|(time, close)| format!("2024-10-27 {time},{close},X\n")).collect();
        let expected = format!("{HEADER}X,2024-10-27 02:10:00+02:00,2024-10-27 03:10:00+01:00,7,16.5\n");
        assert_eq!(report(&format!("Date,Close,Stock\n{rows}")).unwrap(), expected);
    }

    #[test]
    fn a_bad_row_gets_its_line_and_cause() {
        for (row, expected) in [
            ("2024-03-18,high,X", "line 9: Close \"high\" cannot be read; write it like 1234.5"),
            ("2024-03-18,1,x", "line 9: x is X on line 2; spell them alike if they are one stock, or else rename one"),
            ("2024-03-18,1,", "line 9: Stock is empty"),
            ("2024-03-12,1,X", "line 9: X closes at 1 on 2024-03-12, but at 14 on line 3; keep one of the rows"),
        ] {
            assert_eq!(report(&(file("X") + row)).unwrap_err().to_string(), expected);
        }
    }

    #[test]
    fn symbols_stay_text() {
        assert!(report(&file("\"=SUM(1,2)\"")).unwrap().contains("\n\"'=SUM(1,2)\",2024-03-11,"));
        assert!(rows_to_csv(&labelled(&file("@X")).unwrap()).unwrap().contains("\n'@X,2024-03-11,"));
        let svg = drawn(&file("<b>AT&T")).unwrap();
        assert!(svg.contains("&lt;b&gt;AT&amp;T: 1 double top\n") && !svg.contains("<b>"), "{svg}");
    }

    #[test]
    fn odd_prices_are_drawn_or_refused() {
        for close in ["0", "-3", "1e-30", "1e300"] {
            assert!(drawn(&format!("Date,Close,Stock\n2024-01-01,{close},X")).unwrap().contains("X: 0 double tops"));
        }
        let extremes = "Date,Close,Stock\n2024-01-01,-1e308,X\n2024-01-02,1e308,X";
        assert_eq!(drawn(extremes).unwrap_err().to_string(), "prices from -1e308 to 1e308 are too large to plot");
        assert_eq!(drawn("Date,Close,Stock").unwrap_err().to_string(), "there are no prices to plot");
    }
}
