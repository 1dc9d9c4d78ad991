//! Fragments for other crates.

use std::time::Duration;

/// It differs between the two builds of this source, which tells whose `crate::` a fragment reads.
pub const PATIENCE: Duration = Duration::from_secs(if env!("CARGO_PKG_NAME").len() > 16 { 24 } else { 21 });

/// Whether a price is worth a look.
#[must_use]
pub fn is_high(price: u32) -> bool {
    price >= 100
}

cep::fragment! {
    /// A rise, then a drop.
    pub peak(x) {
        pattern: rise+ drop;
        predicates: { rise = x > Last(x), drop = x < Last(x) };
    }

    pub high_peak(x) {
        pattern: high crate::fragments::peak!(x);
        predicates: { high = crate::fragments::is_high(x) };
    }

    pub lull(x) {
        pattern: -> not busy for crate::fragments::PATIENCE;
        predicates: { busy = x > 0 };
    }
}

/// A second fragment of the same name.
pub mod inverted {
    cep::fragment! {
        pub peak(x) {
            pattern: drop+ rise;
            predicates: { rise = x > Last(x), drop = x < Last(x) };
        }
    }
}
