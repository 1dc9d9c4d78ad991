//! The seeded event streams that several workloads share.

#[derive(Clone, Copy)]
pub struct Tick {
    pub seq: u64,
    pub ts: u64,
    pub key: u32,
    pub price: i32,
    pub kind: u8,
}

pub const EVENTS: u64 = 2_000_000;

/// The standard stream: two million events over 400 keys.
pub fn ticks() -> Vec<Tick> {
    ticks_over(EVENTS, 400)
}

/// One event a millisecond, for a random key. Each key's price is a random walk, and `kind` is uniform in `0..8`.
pub fn ticks_over(count: u64, keys: u64) -> Vec<Tick> {
    let mut prices = vec![10_000; keys as usize];
    let tick = |seq| {
        let bits = random(seq);
        let key = ((bits >> 32) % keys) as usize;
        prices[key] = (prices[key] + ((bits & 0xffff) % 21) as i32 - 10).max(1);
        Tick { seq, ts: seq, key: key as u32, price: prices[key], kind: ((bits >> 16) % 8) as u8 }
    };
    (0..count).map(tick).collect()
}

/// The standard stream, with each event converted.
pub fn ticks_as<E>(convert: impl FnMut(Tick) -> E) -> Vec<E> {
    ticks().into_iter().map(convert).collect()
}

/// The number at `index` in SplitMix64's sequence for the seed 1, so that a stream is the same everywhere and always.
pub fn random(index: u64) -> u64 {
    let bits = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Random bits that are independent of those that made `tick`.
pub fn noise(tick: &Tick) -> u64 {
    random(tick.seq + (1 << 40))
}
