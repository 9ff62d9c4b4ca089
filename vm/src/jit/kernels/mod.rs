//! Rust functions that level 4 calls in place of library methods.
//!
//! A kernel is a C function that takes the method's arguments, reaches no safepoint, and returns a long. Where the method
//! would throw, it changes nothing and returns `DECLINED`. The other tiers run the method itself.

mod arguments;
mod arrays;
mod big_integers;
mod classes;
mod digests;
mod hashes;
mod math;
mod strings;

use lanner_classfile::Type::{self, Byte, Char, Int, Long, Short};

use self::Touches::{Nothing, Reads, Writes, WritesAny};
use crate::class::ClassRef;

pub const DECLINED: i64 = i64::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Kernel(u8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touches {
    /// It is a function of its arguments, and never declines.
    Nothing,
    Reads,
    /// The elements of arrays of this type among its arguments.
    Writes(Type),
    WritesAny,
}

/// What the method returns.
#[derive(Clone, Copy)]
pub enum Gives {
    /// The kernel's result; for a double, as its bits.
    Result,
    Argument(usize),
    /// The fifth argument, which is first allocated unless it has room for the second and the fourth together.
    Product,
}

struct Row {
    class: &'static str,
    name: &'static str,
    descriptor: &'static str,
    function: *const (),
    touches: Touches,
    gives: Gives,
    /// The kernel takes this field in place of the receiver.
    receiver_field: Option<&'static str>,
}

macro_rules! kernels {
    ($($class:literal { $($name:literal $descriptor:literal $function:expr, $touches:expr $(, $key:ident: $value:expr)?;)* })*) => {
        const ROWS: &[Row] = &[$($(Row {
            $($key: $value,)?
            ..Row {
                class: $class, name: $name, descriptor: $descriptor, function: $function as *const (), touches: $touches,
                gives: Gives::Result, receiver_field: None,
            }
        },)*)*];

        impl Kernel {
            /// For each method of each boot class.
            pub(super) fn find(class: &str, name: &str, descriptor: &str) -> Option<Kernel> {
                let is_it = |row: &Row| (row.class, row.name, row.descriptor) == (class, name, descriptor);
                matches!(class, $($class)|*).then(|| Kernel::all().find(|kernel| is_it(kernel.row())))?
            }
        }
    };
}

kernels! {
    "java/lang/System" {
        "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" arrays::copy, WritesAny;
        "nanoTime" "()J" math::nano_time, Reads;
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
        "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I" arrays::mismatch, Reads;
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
        "isArray" "()Z" classes::is_array, Nothing, receiver_field: Some("vmAddress");
        "isHidden" "()Z" classes::is_hidden, Nothing, receiver_field: Some("vmAddress");
        "getModifiers" "()I" classes::modifiers, Nothing, receiver_field: Some("vmAddress");
        "isInterface" "()Z" classes::is_interface, Nothing, receiver_field: Some("vmAddress");
        "isPrimitive" "()Z" classes::is_primitive, Nothing, receiver_field: Some("vmAddress");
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

impl Kernel {
    /// For arrays of any type.
    pub const ARRAY_COPY: Kernel = Kernel(0);

    pub(super) fn all() -> impl Iterator<Item = Kernel> {
        (0..ROWS.len() as u8).map(Kernel)
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    pub(super) fn function(self) -> *const () {
        self.row().function
    }

    /// In the first 2 GB.
    pub fn address(self) -> usize {
        super::stubs::stubs().kernels[usize::from(self.0)]
    }

    pub fn name(self) -> String {
        let Row { class, name, descriptor, .. } = self.row();
        format!("{}.{name}{descriptor}", class.rsplit('/').next().unwrap_or(class))
    }

    pub fn touches(self) -> Touches {
        self.row().touches
    }

    pub fn gives(self) -> Gives {
        self.row().gives
    }

    pub fn receiver_field(self) -> Option<&'static str> {
        self.row().receiver_field
    }

    /// What a question about a class gives.
    pub fn answer_for(self, class: ClassRef) -> Option<i32> {
        (self.row().class == "java/lang/Class").then(|| {
            // SAFETY: each kernel of that class has this signature.
            unsafe { std::mem::transmute::<*const (), extern "C" fn(ClassRef) -> i64>(self.function())(class) as i32 }
        })
    }
}

fn or_declined<T: Into<i64>>(work: impl FnOnce() -> Option<T>) -> i64 {
    work().map_or(DECLINED, Into::into)
}
