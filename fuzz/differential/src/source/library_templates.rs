//! Calls of the library that reach kernels and intrinsics, in the notation of `templates.rs`.
//!
//! The last bits of `Math.sin` and its kin are each VM's own, so only how near they are to `StrictMath`'s is seen.

use super::templates::Template;

pub const LIBRARY_CALLS: &[Template] = &[
    (1, "see(Math.round(`double`) + Math.round(`float`));"),
    (1, "see(bits(Math.copySign(`double`, `?-1.0¦k - 1.0¦(double) -n`) + Math.signum(`float`)));"),
    (1, "see(bits(`double` % `?360.0¦0.1¦by¦k`) + bits(`float` % `?2.5f¦by`));"),
    // Only a power that a double can hold has one right answer.
    (1, "see(bits(Math.pow(`double`, 2)) + bits(Math.pow(`?2¦-3¦k % 12`, n & 15)));"),
    (
        2,
        "double $v = `double`;\nsee(bits(Math.abs(Math.sin($v) - StrictMath.sin($v)) + Math.abs(Math.cos($v) - StrictMath.cos($v)) < 1e-15));",
    ),
    (1, "see(Math.round(Math.`?exp¦log¦log10¦tan`((`int` & 15) + 0.25) * 1000));"),
    (
        2,
        "String $v = `String`.repeat(n & 15) + `?\"\"¦\"\\u00e9\"¦\"\\u0436\"` + `String`;\nsee($v.indexOf(`String`) + $v.`?indexOf(\"\\u0436\", k)¦indexOf(0x436)¦indexOf(\"ox\", n)¦compareTo($v.substring(0, n))`);",
    ),
    (
        1,
        "String $v = `String`.repeat(n), $w = $v.substring(0, $v.length() - k) + \"ox\".substring(0, k & 1);\nsee(bits($v.equals($w)) + $v.compareTo($w));",
    ),
    (
        2,
        "var $w = java.nio.charset.StandardCharsets.`?ISO_8859_1¦US_ASCII¦UTF_8`;\nsee($w.encode(java.nio.CharBuffer.wrap(`char[]`, k, n)).hashCode() + new String(`String`.getBytes($w), $w).hashCode());",
    ),
    (
        1,
        "String $v = \"`?ab¦\\u0436b`\".repeat(`int` & 511) + `String`;\nsee($v.indexOf(`String`, k) + 31 * $v.indexOf('o', `int` & 63) + $v.compareTo($v.substring(2 * k)));",
    ),
    (
        2,
        "byte[] $w = `byte[]`;\nvar $v = java.nio.ByteBuffer.wrap($w);\nfor (int $i = 0; $i + 8 <= n; $i += by == 0 ? 1 : by) {`repeat 24`\n$v.`?putInt($i, $w[$i + 1] + k)¦putLong($i, $v.getShort($i + 3))¦putChar($i + k, (char) $i)`;\nsee($w[$i]);\n}",
    ),
    (
        1,
        "double $v = `double`;\nfor (int $i = 0; $i < n; $i++) {`repeat 24`\n$v = Math.`?max¦min`($v, `?$A[$i]¦-(double) $A[$i]¦$A[$i] / (double) k`);\n}\nsee(bits($v) + (int) $v);",
    ),
    (
        1,
        "Node[][][] $v = new Node[`?2¦1¦k % 9 + 1`][`?2¦3`][`?2¦k % 9 + 1¦rare ? -1 : 1`];\n$v[0][1][0] = $O;\nsee(bits($v[0][k & 1][0] == null) + $v.length);",
    ),
    (
        1,
        "Object $v = java.lang.reflect.Array.newInstance(`?$O.getClass()¦$A.getClass()¦rare ? int.class : String.class`, k % 9);\nsee($v.getClass().getName().length() + Thread.State.values()[k].ordinal());",
    ),
    (1, "`String`.getChars(k, 3, `char[]`, `index`);"),
    (
        2,
        "byte[] $v = java.util.Base64.`?getEncoder¦getUrlEncoder¦getMimeEncoder`().encode(java.util.Arrays.copyOf(`byte[]`, 5 * n));\nif (`rare`) $v[k] = (byte) `int`;\nsee(java.util.Arrays.hashCode(java.util.Base64.`?getDecoder¦getMimeDecoder`().decode($v)));",
    ),
    (2, "java.util.Arrays.sort(`?$A¦$A, k, n`);\nsee(bits($A[`index`]));"),
    (
        2,
        "Node[] $v = `Node[]`;\njava.util.Arrays.fill($v, k, n, `?$O¦null¦new Node(k)¦rare ? (Object) \"text\" : $O`);\nsee($v[`index`].i);",
    ),
    (
        1,
        "var $v = new java.util.zip.`?CRC32¦CRC32C¦Adler32`();\n$v.update(Library.direct(`byte[]`, k, n));\nsee($v.getValue());",
    ),
    (1, "see(java.math.BigInteger.valueOf(`long`).pow(5).shiftLeft(n).shiftRight(`int` & 63).hashCode());"),
    (
        2,
        "byte[] $v = `byte[]`;\nsee($v[k] + Library.crypt(`?0¦1¦2¦3¦n & 3`, $v, k, n, `?$v¦new byte[64]`, `?k¦0`) + $v[k]);",
    ),
];
