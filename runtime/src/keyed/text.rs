//! Text keys, compared without a visit to the heap. Most are short and of mixed lengths, so those take no branch on it.

/// All of a text of up to 16 bytes, given its length; and the first and last eight of a longer one.
pub type Digest = [u64; 2];

const DIGESTED: usize = 16;

#[inline(always)]
pub fn digest(bytes: &[u8]) -> Digest {
    let Some(last) = bytes.len().checked_sub(4) else {
        let byte = |at: usize| bytes.get(at).map_or(0, |&byte| u64::from(byte));
        return [byte(0) | byte(bytes.len() / 2) << 8 | byte(bytes.len().wrapping_sub(1)) << 16, 0];
    };
    let read = |at: usize| {
        bytes.get(at..at + 4).and_then(<[u8]>::first_chunk).map_or(0, |&word| u64::from(u32::from_le_bytes(word)))
    };
    [read(0) << 32 | read(last.min(4)), read(last.saturating_sub(4)) << 32 | read(last)]
}

/// `known == text`, where each comes with its digest.
#[inline(always)]
pub fn is_same_text((known, [first, last]): (&str, Digest), (text, other): (&str, Digest)) -> bool {
    let differences = (known.len() ^ text.len()) as u64 | (first ^ other[0]) | (last ^ other[1]);
    (differences == 0) & (text.len() <= DIGESTED || known == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_in_any_one_place_are_told_apart() {
        for len in 0..20 {
            let text = "a".repeat(len);
            let is_same =
                |other: &str| is_same_text((&text, digest(text.as_bytes())), (other, digest(other.as_bytes())));
            assert!(is_same(&text.clone()) && !is_same(&"a".repeat(len + 1)));
            for place in 0..len {
                let other = format!("{}b{}", &text[..place], &text[place + 1..]);
                assert!(!is_same(&other), "{other}");
            }
        }
    }
}
