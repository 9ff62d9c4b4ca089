//! The kernels' functions, and the table that says which library method each stands for. See `model/kernels.rs`.

mod arrays;
mod base64;
mod big_integers;
mod checksums;
mod ciphers;
mod classes;
mod digests;
mod encodings;
mod fields;
mod halves;
mod hashes;
mod math;
mod raw;
mod scans;
mod sines;
mod sorts;
mod strings;
mod wide_base64;

use lanner_classfile::Type::{Byte, Char, Double, Float, Int, Long, Ref, Short};

pub(super) use self::arrays::reverse_each;
use crate::base::Release;
use crate::model::{DECLINED, Gives, KernelTable, Row, Touches};

macro_rules! kernels {
    ($($class:literal { $($name:literal $descriptor:literal $function:expr, $touches:expr $(, $key:ident: $value:expr)*;)* })*) => {
        fn table() -> KernelTable {
            use Touches::{Nothing, Reads, Writes, WritesAny, WritesNative, WritesReceiver};
            const ROWS: &[Row] = &[$($(Row {
                $($key: $value,)*
                ..Row {
                    class: $class, name: $name, descriptor: $descriptor, function: || $function as *const (),
                    fits: |_| true, touches: $touches, gives: Gives::Result, receiver_field: None, answer: None,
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
        "currentTimeMillis" "()J" math::wall_clock, Reads;
    }
    "jdk/internal/misc/Unsafe" {
        "copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" raw::copy_memory, WritesNative;
        "setMemory0" "(Ljava/lang/Object;JJB)V" raw::set_memory, WritesNative;
    }
    "java/util/Arrays" {
        "equals" "([B[B)Z" arrays::equals::<u8>, Reads;
        "equals" "([C[C)Z" arrays::equals::<u16>, Reads;
        "hashCode" "([B)I" hashes::hash::<i8, i8, 1>, Reads;
        "hashCode" "([C)I" hashes::hash::<u16, u16, 1>, Reads;
        "hashCode" "([S)I" hashes::hash::<i16, i16, 1>, Reads;
        "hashCode" "([I)I" hashes::hash::<i32, i32, 1>, Reads;
        "fill" "([ZZ)V" arrays::fill_all::<u8>, Writes(Byte);
        "fill" "([BB)V" arrays::fill_all::<u8>, Writes(Byte);
        "fill" "([CC)V" arrays::fill_all::<u16>, Writes(Char);
        "fill" "([SS)V" arrays::fill_all::<u16>, Writes(Short);
        "fill" "([II)V" arrays::fill_all::<u32>, Writes(Int);
        "fill" "([JJ)V" arrays::fill_all::<u64>, Writes(Long);
        "fill" "([Ljava/lang/Object;Ljava/lang/Object;)V" arrays::fill_all_references, Writes(Ref);
        "fill" "([ZIIZ)V" arrays::fill::<u8>, Writes(Byte);
        "fill" "([BIIB)V" arrays::fill::<u8>, Writes(Byte);
        "fill" "([CIIC)V" arrays::fill::<u16>, Writes(Char);
        "fill" "([SIIS)V" arrays::fill::<u16>, Writes(Short);
        "fill" "([IIII)V" arrays::fill::<u32>, Writes(Int);
        "fill" "([JIIJ)V" arrays::fill::<u64>, Writes(Long);
        "fill" "([Ljava/lang/Object;IILjava/lang/Object;)V" arrays::fill_references, Writes(Ref);
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I" raw::mismatch, Reads;
        "vectorizedHashCode" "(Ljava/lang/Object;IIII)I" hashes::hash_range, Reads;
    }
    "java/util/DualPivotQuicksort" {
        "sort" "(Ljava/util/DualPivotQuicksort$Sorter;[IIII)V" sorts::integers::<i32>, Writes(Int);
        "sort" "(Ljava/util/DualPivotQuicksort$Sorter;[JIII)V" sorts::integers::<i64>, Writes(Long);
        "sort" "(Ljava/util/DualPivotQuicksort$Sorter;[FIII)V" sorts::floats, Writes(Float);
        "sort" "(Ljava/util/DualPivotQuicksort$Sorter;[DIII)V" sorts::doubles, Writes(Double);
    }
    "java/lang/StringLatin1" {
        "hashCode" "([B)I" hashes::hash::<u8, u8, 0>, Reads;
        "equals" "([B[B)Z" arrays::equals::<u8>, Reads;
        "compareTo" "([B[B)I" strings::compare::<u8>, Reads;
        "compareToUTF16" "([B[B)I" strings::compare_mixed, Reads;
        "indexOfChar" "([BIII)I" strings::find_byte, Reads;
        "indexOf" "([BI[BII)I" strings::find_bytes, Reads;
        "inflate" "([BI[CII)V" encodings::inflate::<u16>, Writes(Char);
        "inflate" "([BI[BII)V" encodings::inflate::<u8>, Writes(Byte);
    }
    "java/lang/StringUTF16" {
        "hashCode" "([B)I" hashes::hash::<u16, u8, 0>, Reads;
        "compareTo" "([B[B)I" strings::compare::<u16>, Reads;
        "indexOfChar" "([BIII)I" strings::find_char, Reads;
        "indexOfUnsafe" "([BI[BII)I" strings::find_chars::<u16>, Reads;
        "indexOfLatin1Unsafe" "([BI[BII)I" strings::find_chars::<u8>, Reads;
        "getChars" "([BII[CI)V" encodings::copy_chars, Writes(Char);
        "compress" "([CI[BII)I" encodings::compress::<u16>, Writes(Byte), fits: |it| !it.compress_gives_index;
        "compress" "([BI[BII)I" encodings::compress::<u8>, Writes(Byte), fits: |it| !it.compress_gives_index;
        "compress" "([CI[BII)I" encodings::encode::<u16, 0xFF>, Writes(Byte), fits: |it| it.compress_gives_index;
        "compress" "([BI[BII)I" encodings::encode::<u8, 0xFF>, Writes(Byte), fits: |it| it.compress_gives_index;
    }
    "java/lang/StringCoding" {
        "hasNegatives" "([BII)Z" encodings::has_negatives, Reads;
        "countPositives" "([BII)I" encodings::count_positives, Reads;
        "implEncodeAsciiArray" "([CI[BII)I" encodings::encode::<u16, 0x7F>, Writes(Byte);
        "implEncodeISOArray" "([BI[BII)I" encodings::encode::<u8, 0xFF>, Writes(Byte);
    }
    "sun/nio/cs/ISO_8859_1$Encoder" { "implEncodeISOArray" "([CI[BII)I" encodings::encode::<u16, 0xFF>, Writes(Byte); }
    "java/util/Base64$Encoder" { "encodeBlock" "([BII[BIZ)V" base64::encode, Writes(Byte); }
    "java/util/Base64$Decoder" { "decodeBlock" "([BII[BIZZ)I" base64::decode, Writes(Byte); }
    "java/lang/Class" {
        "getModifiers" "()I" classes::modifiers, Nothing, receiver_field: Some("vmAddress"), answer: Some(classes::modifiers),
            fits: |it| it.get_modifiers_is_native;
    }
    "java/lang/Math" {
        "sin" "(D)D" math::sin, Nothing;
        "cos" "(D)D" math::cos, Nothing;
        "tan" "(D)D" math::tan, Nothing;
        "exp" "(D)D" math::exp, Nothing;
        "log" "(D)D" math::ln, Nothing;
        "log10" "(D)D" math::log10, Nothing;
        "pow" "(DD)D" math::pow, Nothing;
        "fma" "(DDD)D" math::fma_double, Nothing;
        "fma" "(FFF)F" math::fma_float, Nothing;
    }
    "java/lang/Float" {
        "float16ToFloat" "(S)F" halves::widen, Nothing, fits: |_| halves::are_native();
        "floatToFloat16" "(F)S" halves::narrow, Nothing, fits: |_| halves::are_native();
    }
    "java/lang/StrictMath" {
        "sin" "(D)D" math::strict::sin, Nothing, fits: is_in_libjava;
        "cos" "(D)D" math::strict::cos, Nothing, fits: is_in_libjava;
        "tan" "(D)D" math::strict::tan, Nothing, fits: is_in_libjava;
        "asin" "(D)D" math::strict::asin, Nothing, fits: is_in_libjava;
        "acos" "(D)D" math::strict::acos, Nothing, fits: is_in_libjava;
        "atan" "(D)D" math::strict::atan, Nothing, fits: is_in_libjava;
        "atan2" "(DD)D" math::strict::atan2, Nothing, fits: is_in_libjava;
        "log" "(D)D" math::strict::log, Nothing, fits: is_in_libjava;
        "log10" "(D)D" math::strict::log10, Nothing, fits: is_in_libjava;
        "log1p" "(D)D" math::strict::log1p, Nothing, fits: is_in_libjava;
        "expm1" "(D)D" math::strict::expm1, Nothing, fits: is_in_libjava;
        "sinh" "(D)D" math::strict::sinh, Nothing, fits: is_in_libjava;
        "cosh" "(D)D" math::strict::cosh, Nothing, fits: is_in_libjava;
        "tanh" "(D)D" math::strict::tanh, Nothing, fits: is_in_libjava;
    }
    "java/util/zip/CRC32" {
        "update" "(II)I" checksums::crc32_byte, Nothing;
        "updateBytes0" "(I[BII)I" checksums::crc32, Reads;
        "updateByteBuffer0" "(IJII)I" checksums::crc32_direct, Reads;
    }
    "java/util/zip/CRC32C" {
        "updateBytes" "(I[BII)I" checksums::crc32c, Reads;
        "updateDirectByteBuffer" "(IJII)I" checksums::crc32c_direct, Reads;
    }
    "java/util/zip/Adler32" {
        "updateBytes" "(I[BII)I" checksums::adler32, Reads;
        "updateByteBuffer" "(IJII)I" checksums::adler32_direct, Reads;
    }
    "sun/security/provider/MD5" { "implCompress0" "([BI)V" digests::md5, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA" { "implCompress0" "([BI)V" digests::sha1, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA2" { "implCompress0" "([BI)V" digests::sha256, Writes(Int), receiver_field: Some("state"); }
    "sun/security/provider/SHA5" { "implCompress0" "([BI)V" digests::sha512, Writes(Long), receiver_field: Some("state"); }
    "sun/security/provider/SHA3" {
        "implCompress0" "([BI)V" digests::sha3, WritesReceiver;
        "keccak" "([J)V" digests::keccak, Writes(Long);
    }
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock" "([BI[BI)V" ciphers::block::<true>, Writes(Byte), receiver_field: Some("lastKey");
        "implDecryptBlock" "([BI[BI)V" ciphers::block::<false>, Writes(Byte), receiver_field: Some("lastKey");
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt" "([BII[BI)I" ciphers::ecb::<true>, Writes(Byte);
        "implECBDecrypt" "([BII[BI)I" ciphers::ecb::<false>, Writes(Byte);
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt" "([BII[BI)I" ciphers::cbc::<true>, WritesReceiver;
        "implDecrypt" "([BII[BI)I" ciphers::cbc::<false>, WritesReceiver;
    }
    "com/sun/crypto/provider/CounterMode" { "implCrypt" "([BII[BI)I" ciphers::ctr, WritesReceiver; }
    "com/sun/crypto/provider/GHASH" { "processBlocks" "([BII[J[J)V" ciphers::ghash, Writes(Long); }
    "com/sun/crypto/provider/ChaCha20Cipher" { "chaCha20Transform" "([BII[BI)V" ciphers::chacha20, WritesReceiver; }
    "com/sun/crypto/provider/Poly1305" { "processMultipleBlocks" "([BII[J[J)V" ciphers::poly1305, Writes(Long); }
    "java/math/BigInteger" {
        "shiftLeftImplWorker" "([I[IIII)V" big_integers::shift_left, Writes(Int);
        "shiftRightImplWorker" "([I[IIII)V" big_integers::shift_right, Writes(Int);
        "implMultiplyToLen" "([II[II[I)[I" big_integers::multiply, Writes(Int), gives: Gives::Product;
        "implSquareToLen" "([II[II)[I" big_integers::square, Writes(Int), gives: Gives::Argument(2);
        "implMontgomeryMultiply" "([I[I[IIJ[I)[I" big_integers::montgomery_multiply, Writes(Int), gives: Gives::Argument(5);
        "implMontgomerySquare" "([I[IIJ[I)[I" big_integers::montgomery_square, Writes(Int), gives: Gives::Argument(4);
    }
    "java/math/MutableBigInteger" {
        "mulsub" "([I[IIII)I" big_integers::subtract_product::<true>, Writes(Int);
        "mulsubBorrow" "([I[IIII)I" big_integers::subtract_product::<false>, Reads;
    }
}

fn is_in_libjava(release: &Release) -> bool {
    release.strict_math_is_native
}

#[inline(always)]
fn or_declined<T: Into<i64>>(work: impl FnOnce() -> Option<T>) -> i64 {
    work().map_or(DECLINED, Into::into)
}

pub fn install_kernels() {
    table().install();
}
