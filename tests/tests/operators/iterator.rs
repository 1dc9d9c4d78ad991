use matchregex::prelude::*;
use matchregex::time::NoTime;
use matchregex::{Error, Progress};
use std::cell::Cell;

struct Line<'a>(&'a str);

/// Emits each line's words, fails after those of a line that ends in `!`, and signs off at the end.
struct Words;

fn failure() -> Error {
    Error::Overflow { aggregator: "Sum(x)", progress: Progress::default() }
}

impl Operator for Words {
    type Input<'a> = Line<'a>;
    type Output = String;
    type Time = NoTime;

    fn push_to(&mut self, line: &Line<'_>, sink: &mut impl Sink<String>) -> Result<(), Error> {
        line.0.trim_end_matches('!').split_whitespace().for_each(|word| sink.emit(word.into()));
        if line.0.ends_with('!') { Err(failure()) } else { Ok(()) }
    }

    fn finish_to(&mut self, sink: &mut impl Sink<String>) -> Result<(), Error> {
        sink.emit("the".into());
        sink.emit("end".into());
        Ok(())
    }
}

#[test]
fn takes_borrowing_events_owned_or_by_reference() {
    let text = String::from("a b c\n\nd");
    let lines: Vec<Line<'_>> = text.lines().map(Line).collect();
    let by_reference: Result<Vec<_>, _> = lines.iter().matches(Words).collect();
    let owned: Result<Vec<_>, _> = lines.into_iter().matches(Words).collect();
    assert_eq!(by_reference, owned);
    assert_eq!(owned.unwrap(), ["a", "b", "c", "d", "the", "end"]);
}

#[test]
fn an_error_follows_its_events_outputs_and_ends_nothing() {
    let results: Vec<_> = ["a b!", "!", "c"].map(Line).into_iter().matches(Words).collect();
    let word = |word: &str| Ok(word.to_owned());
    assert_eq!(results, [word("a"), word("b"), Err(failure()), Err(failure()), word("c"), word("the"), word("end")]);
}

#[test]
fn reads_no_further_than_the_next_output() {
    let read = Cell::new(0);
    let endless = ["", "a b"].into_iter().cycle().map(Line).inspect(|_| read.set(read.get() + 1));
    let progress: Vec<_> = endless.matches(Words).take(3).map(|_| read.get()).collect();
    assert_eq!(progress, [2, 2, 4]);
}

#[test]
fn finishes_once_even_if_the_source_resumes() {
    let mut source = [None, Some(Line("resumed"))].into_iter();
    let mut words = std::iter::from_fn(|| source.next()?).matches(Words);
    assert_eq!(words.by_ref().count(), 2);
    assert_eq!(words.next(), None);
}
