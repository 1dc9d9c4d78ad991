//! Deserializes a value, and puts each nil back inside its `Some`s.

use super::NIL_IN_SOMES;
use rmp::Marker;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use std::cell::Cell;
use std::marker::PhantomData;
use std::{fmt, io};

pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    let input = Input(&Cell::new(bytes));
    T::deserialize(Watched(&mut rmp_serde::Deserializer::new(input).with_human_readable(), input))
}

/// The bytes that are left, which rmp-serde reads and the adapter looks ahead in.
#[derive(Clone, Copy)]
struct Input<'i>(&'i Cell<&'i [u8]>);

impl io::Read for Input<'_> {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut left = self.0.get();
        left.read(buffer).inspect(|_| self.0.set(left))
    }

    #[inline]
    fn read_exact(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let mut left = self.0.get();
        left.read_exact(buffer).inspect(|()| self.0.set(left))
    }
}

impl Input<'_> {
    /// Takes the next value, if it is a nil.
    fn take_nil<E>(self) -> Option<Nil<E>> {
        let (somes, left) = match self.0.get() {
            [marker, left @ ..] if *marker == Marker::Null.to_u8() => (0, left),
            [marker, NIL_IN_SOMES, somes, left @ ..] if *marker == Marker::FixExt1.to_u8() => (*somes, left),
            _ => return None,
        };
        self.0.set(left);
        Some(Nil(somes, PhantomData))
    }
}

/// A nil inside so many `Some`s.
struct Nil<E>(u8, PhantomData<E>);

impl<'de, E: de::Error> Deserializer<'de> for Nil<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        if self.0 == 0 { visitor.visit_unit() } else { self.deserialize_option(visitor) }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        if self.0 == 0 { visitor.visit_none() } else { visitor.visit_some(Self(self.0 - 1, PhantomData)) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value, E> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

/// A part of serde's machinery, which passes the input on to every value inside it.
struct Watched<'i, X>(X, Input<'i>);

type Name = &'static str;
type Names = &'static [Name];

/// Methods for values that hold no others.
macro_rules! simple {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method(visitor)
        }
    )*};
}

macro_rules! compound {
    ($($method:ident($($name:ident: $ty:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $ty,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.0.$method($($name,)* Watched(visitor, self.1))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Watched<'_, D> {
    type Error = D::Error;

    simple! {
        deserialize_bool deserialize_char deserialize_f32 deserialize_f64 deserialize_str deserialize_string
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_bytes
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_byte_buf
        deserialize_unit deserialize_identifier deserialize_ignored_any
    }

    compound! {
        deserialize_seq() deserialize_map() deserialize_tuple(len: usize) deserialize_tuple_struct(name: Name, len: usize)
        deserialize_struct(name: Name, fields: Names) deserialize_enum(name: Name, variants: Names)
        deserialize_unit_struct(name: Name)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.1.take_nil() {
            Some(nil) => nil.deserialize_any(visitor),
            None => self.0.deserialize_any(Watched(visitor, self.1)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.1.take_nil() {
            Some(nil) => nil.deserialize_option(visitor),
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_newtype_struct(self)
    }
}

macro_rules! visits {
    ($($method:ident($($name:ident: $ty:ty)?))*) => {$(
        fn $method<E: de::Error>(self, $($name: $ty)?) -> Result<V::Value, E> {
            self.0.$method($($name)?)
        }
    )*};
}

macro_rules! visits_within {
    ($($method:ident $access:ident)*) => {$(
        fn $method<A: de::$access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.0.$method(Watched(access, self.1))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Watched<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    // Narrower integers come to these by default.
    visits! {
        visit_bool(v: bool) visit_i64(v: i64) visit_u64(v: u64) visit_f32(v: f32) visit_f64(v: f64)
        visit_str(v: &str) visit_bytes(v: &[u8]) visit_unit()
    }

    visits_within!(visit_seq SeqAccess visit_map MapAccess visit_enum EnumAccess);
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Watched<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Watched(deserializer, self.1))
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Watched<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Watched(seed, self.1))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Watched<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(Watched(seed, self.1))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Watched(seed, self.1))
    }
}

impl<'de, 'i, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Watched<'i, A> {
    type Error = A::Error;
    type Variant = Watched<'i, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(name, variant)| (name, Watched(variant, self.1)))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Watched<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Watched(seed, self.1))
    }

    compound!(tuple_variant(len: usize) struct_variant(fields: Names));
}
