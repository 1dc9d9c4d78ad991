//! Serializes a value, and counts the `Some`s around each nil.

use super::NIL_IN_SOMES;
use serde::ser::{self, Serialize, Serializer};

pub fn write<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> Result<(), rmp_serde::encode::Error> {
    // Serde reads what it has buffered for a tagged enum as text, so a type with two forms must write that one.
    Within(value, 0).serialize(&mut rmp_serde::Serializer::new(bytes).with_struct_map().with_human_readable())
}

/// A value or a serializer, and how many `Some`s lie directly around it.
struct Within<X>(X, u8);

impl<T: Serialize + ?Sized> Serialize for Within<&T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Within(serializer, self.1))
    }
}

struct Byte(u8);

impl Serialize for Byte {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&[self.0])
    }
}

macro_rules! simple {
    ($($method:ident($($name:ident: $ty:ty),*))*) => {$(
        #[inline]
        fn $method(self, $($name: $ty),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
}

macro_rules! compound {
    ($($method:ident($($name:ident: $ty:ty),*) -> $parts:ident;)*) => {$(
        type $parts = Within<S::$parts>;

        fn $method(self, $($name: $ty),*) -> Result<Self::$parts, S::Error> {
            self.0.$method($($name),*).map(|parts| Within(parts, 0))
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Within<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    simple! {
        serialize_bool(v: bool) serialize_char(v: char) serialize_f32(v: f32) serialize_f64(v: f64)
        serialize_i8(v: i8) serialize_i16(v: i16) serialize_i32(v: i32) serialize_i64(v: i64) serialize_i128(v: i128)
        serialize_u8(v: u8) serialize_u16(v: u16) serialize_u32(v: u32) serialize_u64(v: u64) serialize_u128(v: u128)
        serialize_str(v: &str) serialize_bytes(v: &[u8])
        serialize_unit_struct(name: Name) serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    compound! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }

    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.serialize_unit()
    }

    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        match self.1 {
            0 => self.0.serialize_unit(),
            somes => {
                self.0.serialize_newtype_struct(rmp_serde::MSGPACK_EXT_STRUCT_NAME, &(NIL_IN_SOMES as i8, Byte(somes)))
            }
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(Within(self.0, self.1.checked_add(1).ok_or_else(|| ser::Error::custom("too many `Some`s"))?))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Within(value, 0))
    }
}

macro_rules! parts {
    ($($parts:ident { $($method:ident($($key:ident)?))* })*) => {$(
        impl<S: ser::$parts> ser::$parts for Within<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Within(value, 0))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}
