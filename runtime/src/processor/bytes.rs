//! Sixteen bytes in a vector register.

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub use portable::Bytes;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub use sse2::Bytes;

/// Each byte with the other's, by an operator.
macro_rules! operators {
    (|$one:ident, $other:ident| $($operator:ident $method:ident $result:expr;)*) => {$(
        impl std::ops::$operator for Bytes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: Self) -> Self {
                let $one = self;
                $result
            }
        }
    )*};
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use safe_arch::{add_i8_m128i, cmp_eq_mask_i8_m128i, m128i, move_mask_i8_m128i, set_splat_i8_m128i};

    #[derive(Clone, Copy)]
    pub struct Bytes(pub(in crate::processor) m128i);

    operators! { |one, other|
        BitAnd bitand Bytes(one.0 & other.0);
        BitOr bitor Bytes(one.0 | other.0);
        BitXor bitxor Bytes(one.0 ^ other.0);
        Add add Bytes(add_i8_m128i(one.0, other.0));
    }

    impl Bytes {
        #[inline(always)]
        pub fn new(bytes: [u8; 16]) -> Self {
            Self(bytes.into())
        }

        #[inline(always)]
        pub fn splat(byte: u8) -> Self {
            Self(set_splat_i8_m128i(byte as i8))
        }

        #[inline(always)]
        pub fn to_array(self) -> [u8; 16] {
            self.0.into()
        }

        /// All ones where the two are equal.
        #[inline(always)]
        pub fn equals(self, other: Self) -> Self {
            Self(cmp_eq_mask_i8_m128i(self.0, other.0))
        }

        /// The top bit of each byte, the first lowest.
        #[inline(always)]
        pub fn signs(self) -> u32 {
            move_mask_i8_m128i(self.0) as u32
        }
    }
}

/// The same for other processors, in loops that rustc turns into their vector instructions.
#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
mod portable {
    #[derive(Clone, Copy)]
    pub struct Bytes(pub(in crate::processor) [u8; 16]);

    operators! { |one, other|
        BitAnd bitand one.zip(other, |one, other| one & other);
        BitOr bitor one.zip(other, |one, other| one | other);
        BitXor bitxor one.zip(other, |one, other| one ^ other);
        Add add one.zip(other, u8::wrapping_add);
    }

    impl Bytes {
        #[inline(always)]
        fn zip(self, other: Self, join: impl Fn(u8, u8) -> u8) -> Self {
            Self(std::array::from_fn(|lane| join(self.0[lane], other.0[lane])))
        }

        #[inline(always)]
        pub fn new(bytes: [u8; 16]) -> Self {
            Self(bytes)
        }

        #[inline(always)]
        pub fn splat(byte: u8) -> Self {
            Self([byte; 16])
        }

        #[inline(always)]
        pub fn to_array(self) -> [u8; 16] {
            self.0
        }

        #[inline(always)]
        pub fn equals(self, other: Self) -> Self {
            self.zip(other, |one, other| u8::from(one == other).wrapping_neg())
        }

        #[inline(always)]
        pub fn signs(self) -> u32 {
            // The product has the eight top bits side by side in its top byte.
            let gather = |half: u64| ((half & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32;
            let whole = u128::from_le_bytes(self.0);
            gather(whole as u64) | gather((whole >> 64) as u64) << 8
        }
    }
}

/// For each eight bits, all ones in the byte of each that is set.
static OF_BITS: [[u8; 8]; 256] = {
    let (mut all, mut cell) = ([[0; 8]; 256], 0);
    while cell < 8 * 256 {
        all[cell / 8][cell % 8] = (((cell / 8) >> (cell % 8)) as u8 & 1).wrapping_neg();
        cell += 1;
    }
    all
};

impl Bytes {
    /// All ones where they are this byte.
    #[inline(always)]
    pub fn are(self, byte: u8) -> Self {
        self.equals(Self::splat(byte))
    }

    /// All ones in every byte, or in none.
    #[inline(always)]
    pub fn all_if(condition: bool) -> Self {
        Self::splat(u8::from(condition).wrapping_neg())
    }

    /// All ones in the byte of each of the low 16 bits that is set.
    #[inline(always)]
    pub fn of_bits(bits: u32) -> Self {
        let mut bytes = [0; 16];
        bytes[..8].copy_from_slice(&OF_BITS[usize::from(bits as u8)]);
        bytes[8..].copy_from_slice(&OF_BITS[usize::from((bits >> 8) as u8)]);
        Self::new(bytes)
    }

    /// All ones in that byte alone, if there is one.
    #[inline(always)]
    pub fn only(place: u32) -> Self {
        static ONE_SET: [u8; 47] = {
            let mut bytes = [0; 47];
            bytes[31] = u8::MAX;
            bytes
        };
        Self::new(*ONE_SET[31 - place as usize % 32..].first_chunk().expect("16 bytes follow each place"))
    }

    /// Without the other's bits.
    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        self & (other ^ Self::splat(u8::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gives_the_same_bytes() {
        macro_rules! results {
            ($bytes:ty, $one:ident, $other:ident) => {{
                let (one, other) = (<$bytes>::new($one), <$bytes>::new($other));
                [one & other, one | other, one ^ other, one + other, one.equals(other), <$bytes>::splat($one[0])]
                    .map(|it| (it.to_array(), it.signs()))
            }};
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let [one, other] = [(); 2].map(|()| [(); 16].map(|()| random.u8(..) & 0xC3));
            assert_eq!(results!(Bytes, one, other), results!(portable::Bytes, one, other));
        }
    }

    #[test]
    fn bits_become_bytes_and_come_back() {
        assert!((0..1 << 16).all(|bits| Bytes::of_bits(bits).signs() == bits));
        assert!((0..32).all(|place| Bytes::only(place).signs() == (1 << place) & 0xFFFF));
    }
}
