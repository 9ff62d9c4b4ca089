//! The kernels' functions, and the table that says which library method each stands for. See `model/kernels.rs`.

mod arrays;
mod big_integers;
mod classes;
mod digests;
mod hashes;
mod math;
mod raw;
mod strings;

use lanner_classfile::Type::{Byte, Char, Int, Long, Short};

use crate::model::{DECLINED, Gives, KernelTable, Row, Touches};

macro_rules! kernels {
    ($($class:literal { $($name:literal $descriptor:literal $function:expr, $touches:expr $(, $key:ident: $value:expr)*;)* })*) => {
        fn table() -> KernelTable {
            use Touches::{Nothing, Reads, Writes, WritesAny};
            const ROWS: &[Row] = &[$($(Row {
                $($key: $value,)*
                ..Row {
                    class: $class, name: $name, descriptor: $descriptor, function: || $function as *const (),
                    touches: $touches, gives: Gives::Result, receiver_field: None, answer: None,
                }
            },)*)*];
            KernelTable { rows: ROWS, has_class: |class| matches!(class, $($class)|*) }
        }
    };
}

kernels! {
    "java/lang/System" {
        "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" arrays::copy, WritesAny;
        "nanoTime" "()J" math::clock, Reads;
    }
    "java/util/Arrays" {
        "hashCode" "([B)I" hashes::hash::<i8, 1>, Reads;
        "hashCode" "([C)I" hashes::hash::<u16, 1>, Reads;
        "hashCode" "([S)I" hashes::hash::<i16, 1>, Reads;
        "hashCode" "([I)I" hashes::hash::<i32, 1>, Reads;
        "fill" "([ZZ)V" arrays::fill_all::<u8>, Writes(Byte);
        "fill" "([BB)V" arrays::fill_all::<u8>, Writes(Byte);
        "fill" "([CC)V" arrays::fill_all::<u16>, Writes(Char);
        "fill" "([SS)V" arrays::fill_all::<u16>, Writes(Short);
        "fill" "([II)V" arrays::fill_all::<u32>, Writes(Int);
        "fill" "([JJ)V" arrays::fill_all::<u64>, Writes(Long);
        "fill" "([ZIIZ)V" arrays::fill::<u8>, Writes(Byte);
        "fill" "([BIIB)V" arrays::fill::<u8>, Writes(Byte);
        "fill" "([CIIC)V" arrays::fill::<u16>, Writes(Char);
        "fill" "([SIIS)V" arrays::fill::<u16>, Writes(Short);
        "fill" "([IIII)V" arrays::fill::<u32>, Writes(Int);
        "fill" "([JIIJ)V" arrays::fill::<u64>, Writes(Long);
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I" raw::mismatch, Reads;
    }
    "java/lang/StringLatin1" {
        "hashCode" "([B)I" hashes::hash::<u8, 0>, Reads;
        "compareTo" "([B[B)I" strings::compare, Reads;
        "indexOfChar" "([BIII)I" strings::find_char, Reads;
        "indexOf" "([BI[BII)I" strings::find, Reads;
        "inflate" "([BI[CII)V" strings::inflate, Writes(Char);
        "inflate" "([BI[BII)V" strings::inflate, Writes(Byte);
    }
    "java/lang/StringUTF16" {
        "hashCode" "([B)I" hashes::hash::<u16, 0>, Reads;
        "compress" "([CI[BII)I" strings::compress, Writes(Byte);
        "compress" "([BI[BII)I" strings::compress, Writes(Byte);
    }
    "java/lang/StringCoding" {
        "hasNegatives" "([BII)Z" strings::has_negatives, Reads;
        "implEncodeAsciiArray" "([CI[BII)I" strings::encode_ascii, Writes(Byte);
    }
    "java/lang/Class" {
        "getModifiers" "()I" classes::modifiers, Nothing, receiver_field: Some("vmAddress"), answer: Some(classes::modifiers);
    }
    "java/lang/StrictMath" {
        "sin" "(D)D" math::sin, Nothing;
        "cos" "(D)D" math::cos, Nothing;
        "tan" "(D)D" math::tan, Nothing;
        "asin" "(D)D" math::asin, Nothing;
        "acos" "(D)D" math::acos, Nothing;
        "atan" "(D)D" math::atan, Nothing;
        "atan2" "(DD)D" math::atan2, Nothing;
        "log" "(D)D" math::log, Nothing;
        "log10" "(D)D" math::log10, Nothing;
        "log1p" "(D)D" math::log1p, Nothing;
        "expm1" "(D)D" math::expm1, Nothing;
        "sinh" "(D)D" math::sinh, Nothing;
        "cosh" "(D)D" math::cosh, Nothing;
        "tanh" "(D)D" math::tanh, Nothing;
    }
    "java/util/zip/CRC32" {
        "update" "(II)I" digests::crc32_byte, Nothing;
        "updateBytes0" "(I[BII)I" digests::crc32, Reads;
    }
    "java/util/zip/CRC32C" { "updateBytes" "(I[BII)I" digests::crc32c, Reads; }
    "java/util/zip/Adler32" { "updateBytes" "(I[BII)I" digests::adler32, Reads; }
    "sun/security/provider/MD5" { "implCompress0" "([BI)V" digests::md5, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA" { "implCompress0" "([BI)V" digests::sha1, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA2" { "implCompress0" "([BI)V" digests::sha256, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA5" { "implCompress0" "([BI)V" digests::sha512, Writes(Long), receiver_field: Some("state"); }
    "java/math/BigInteger" {
        "implMultiplyToLen" "([II[II[I)[I" big_integers::multiply, Writes(Int), gives: Gives::Product;
        "implSquareToLen" "([II[II)[I" big_integers::square, Writes(Int), gives: Gives::Argument(2);
        "implMontgomeryMultiply" "([I[I[IIJ[I)[I" big_integers::montgomery_multiply, Writes(Int), gives: Gives::Argument(5);
        "implMontgomerySquare" "([I[IIJ[I)[I" big_integers::montgomery_square, Writes(Int), gives: Gives::Argument(4);
    }
}

fn or_declined<T: Into<i64>>(work: impl FnOnce() -> Option<T>) -> i64 {
    work().map_or(DECLINED, Into::into)
}

pub fn install_kernels() {
    table().install();
}
