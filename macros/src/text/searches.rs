//! The searches on one text, checked and printed as the runtime's tables.

use super::automaton::{self, Table};
use super::literals::{self, Required};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use regex_automata::nfa::thompson;
use regex_syntax::hir::Hir;
use syn::{Error, LitStr};

/// The regex crate's own limit.
const MAX_NFA_BYTES: usize = 10 << 20;

#[derive(Clone)]
struct Search {
    text: String,
    /// `None` for a literal.
    regex: Option<Hir>,
    /// Whether it is asked for more than a capture, which no DFA can give.
    is_tested: bool,
}

#[derive(Clone, Default)]
pub struct Searches(Vec<Search>);

fn parse(literal: &LitStr) -> syn::Result<Hir> {
    let pattern = literal.value();
    let hir = regex_syntax::parse(&pattern).map_err(|error| {
        let (cause, span) = match &error {
            regex_syntax::Error::Parse(error) => (error.kind().to_string(), error.span()),
            regex_syntax::Error::Translate(error) => (error.kind().to_string(), error.span()),
            other => return Error::new(literal.span(), format!("this regex is not valid: {other}")),
        };
        let place = match &pattern[span.start.offset..span.end.offset] {
            "" => String::new(),
            part => format!(", at `{part}`"),
        };
        Error::new(literal.span(), format!("this regex is not valid: {cause}{place}"))
    })?;
    // Only a counted repeat makes a regex much larger than its text.
    if pattern.contains('{') {
        let config = thompson::Config::new().nfa_size_limit(Some(MAX_NFA_BYTES));
        thompson::Compiler::new().configure(config).build_from_hir(&hir).map_err(|_| {
            let message = "this regex would take over 10 MB; lower its counts, or use ASCII classes such as `[a-z]`";
            Error::new(literal.span(), message)
        })?;
    }
    Ok(hir)
}

impl Searches {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn find(&self, text: &str, is_regex: bool) -> Option<usize> {
        self.0.iter().position(|known| known.text == text && known.regex.is_some() == is_regex)
    }

    fn add(&mut self, text: String, regex: Option<Hir>) -> usize {
        self.0.push(Search { text, regex, is_tested: false });
        self.0.len() - 1
    }

    pub fn literal(&mut self, text: String) -> usize {
        self.find(&text, false).unwrap_or_else(|| self.add(text, None))
    }

    pub fn regex(&mut self, literal: &LitStr, captures: bool) -> syn::Result<usize> {
        let id = match self.find(&literal.value(), true) {
            Some(id) => id,
            None => self.add(literal.value(), Some(parse(literal)?)),
        };
        let search = &mut self.0[id];
        if captures && search.regex.as_ref().is_some_and(|hir| hir.properties().explicit_captures_len() == 0) {
            let message =
                "`Capture` gives the regex's first group, and this has none; put the part that you want in `( )`";
            return Err(Error::new(literal.span(), message));
        }
        search.is_tested |= !captures;
        Ok(id)
    }

    /// The length of the shortest literal by which the prefilter knows a search, or 0 if it cannot rule it out.
    pub fn literal_length(&self, id: usize) -> usize {
        match &self.0[id] {
            Search { regex: Some(hir), .. } => literals::required(hir).map_or(0, |required| required.shortest()),
            Search { text, .. } => Some(text.len()).filter(|&length| length >= literals::MIN_BYTES).unwrap_or(0),
        }
    }

    pub fn scan_type(&self) -> syn::Type {
        let words = self.len().div_ceil(64);
        syn::parse_quote!(__mr::text::Scan<#words>)
    }

    /// An expression for a scan of which nothing has been asked yet.
    pub fn new_scan(&self) -> TokenStream {
        let required: Vec<_> = self.0.iter().map(|search| search.regex.as_ref().and_then(literals::required)).collect();
        let regexes = self.0.iter().enumerate().filter(|(_, search)| search.is_tested);
        let regexes = regexes.filter_map(|(id, search)| Some((id, search.regex.as_ref()?)));
        // One that the prefilter can rule out seldom runs. The others run on every text, and so together.
        let (filtered, unfiltered): (Vec<_>, Vec<_>) = regexes.partition(|(id, _)| required[*id].is_some());
        let groups = filtered.chunks(1).chain(unfiltered.chunks(automaton::MAX_REGEXES));
        let tables: Vec<Table> = groups.flat_map(automaton::build).collect();
        let list = self.0.iter().zip(required).enumerate().map(|(id, (Search { text, regex, .. }, required))| {
            let others = regex.as_ref().map_or(Vec::new(), |hir| literals::others(hir, required.as_ref()));
            let required = match required {
                _ if regex.is_none() => return quote!(__mr::text::Search::Literal(#text)),
                None => quote!(Unknown),
                Some(Required { texts, ignores_case: false }) => quote!(Exact(&[#(#texts),*])),
                Some(Required { texts, ignores_case: true }) => quote!(AnyCase(&[#(#texts),*])),
            };
            let table = tables.iter().position(|table| table.searches.contains(&id));
            let table = table.map_or_else(|| quote!(__mr::None), |table| quote!(__mr::Some(#table)));
            quote!(__mr::text::Search::Regex(#text, __mr::text::Required::#required, &[#(#others),*], #table))
        });
        let automata = tables.iter().map(|Table { searches, classes, next, ordinary_states, matches }| {
            let (classes, next) = (Literal::byte_string(classes), Literal::byte_string(next));
            quote!(__mr::text::Automaton::new(&[#(#searches),*], #classes, #next, #ordinary_states, &[#(#matches),*]))
        });
        let words = self.len().div_ceil(64);
        quote!(__mr::text::Scan::<#words>::new({
            static __MATCHREGEX_SEARCHES: __mr::text::Searches =
                __mr::text::Searches::new(&[#(#list),*], &[#(#automata),*]);
            &__MATCHREGEX_SEARCHES
        }))
    }
}
