//! Loops that level 4 must reshape before it can count them, in the notation of `templates.rs`.
//!
//! Where hostile inputs could make one run for ever, `$w` bounds it, or an index runs out of its array.

use super::templates::Template;

pub const LOOP_SHAPES: &[Template] = &[
    (1, "$A[`index`] += `$N`;"),
    // Tested at the bottom or in the middle.
    (
        3,
        "int $i = `?0¦k¦1`;\ndo {`repeat 24``counter $i`\n$A[$i] += `$N`;\n} while (`?++$i < n¦$i++ < n¦++$i <= n¦($i += 3) < n¦++$i != n`);\nsee($i);",
    ),
    (
        2,
        "int $i = n;\ndo {`repeat 24``counter $i`\n$A[$i] = $B[`index`];\n} while (`?--$i >= 0¦--$i > 0¦$i-- > 0¦--$i != 0¦($i -= 2) > k`);\nsee($i);",
    ),
    (
        2,
        "int $i = 0;\nwhile (true) {`repeat 12``counter $i`\n`block`$A[$i]++;\nif (`?++$i >= n >> 1¦$i++ > n >> 1`) break;\nif (`boolean`) $B[$i]--;\n}\nsee($i);",
    ),
    // As Kotlin and Scala compile their ranges.
    (
        2,
        "int $i = k, $w = `?1¦2¦3¦by`, $v = n - Math.floorMod(n - $i, $w) + (rare ? 1 : 0);\nif ($i <= $v) while (true) {`repeat 24``counter $i`\n$A[$i] -= `$N`;\nif ($i == $v) break;\n$i += $w;\n}\nsee($i);",
    ),
    (
        2,
        "int $i = n, $w = `?-1¦-2¦-by`, $v = Math.floorMod(n, -$w);\nif ($v <= $i) while (true) {`repeat 24``counter $i`\n$A[$i] = $B[`index`];\nif ($i == $v) break;\n$i += $w;\n}\nsee($i);",
    ),
    // Other tests.
    (
        2,
        "for (int $i = 0; `?$i + 3 < n¦$i + k <= n¦2 * $i < n¦n - $i > 2¦$i < (long) n`; $i += `?1¦2¦4`) {`repeat 16``counter $i`\n$A[$i + 1] += $B[`index`];\n`block`}",
    ),
    (
        1,
        "int $w = 0, $v = rare ? Integer.MAX_VALUE - (n & 3) : n, $i = $v - 9;\ndo {`repeat 10``bind int $i`\nif (++$w > 20) break;\n`block`} while (`?++$i <= $v¦($i += 2) < $v¦++$i + 2 < $v¦++$i < $v + 3L¦($i += 3) != $v`);\nsee($w + $i);",
    ),
    // Several counters.
    (
        3,
        "for (int $i = 0, $j = `?k¦1¦0`; $i < n >> 1; $i += `?1¦1¦2¦3`, $j += `?1¦2¦by¦k`) {`repeat 12``counter $i`\n$A[$j] += $B[`index`];\n}",
    ),
    (
        1,
        "int $i = 0, $j = n;\nwhile ($i `?<¦<=¦!=` $j) {`repeat 12`\n$A[$i++] += $B[$j];\n$j -= `?1¦2`;\n}\nsee($i * 100 + $j);",
    ),
    (
        1,
        "int $i = 0, $j = 0;\nfor (long $v = n >> 1; $v-- > 0; ) {`repeat 12`\n$A[$j++] = $B[$i++];\n$A[$j++]++;\n}\nsee($i + $j);",
    ),
    (
        1,
        "int $i = 0;\nwhile ($i < n) {`repeat 24`\nif ($A[$i] > 0) {\n$B[$i++]++;\ncontinue;\n}\n$i += `?1¦1¦2`;\n}\nsee($i);",
    ),
    // Bounded only by an array.
    (
        2,
        "$N[] $v = new $N[90 + k % 9];`repeat 60`\n$v[40 + (n & 15)] = ($N) (rare ? 0 : 1);\nint $i = `?0¦k¦1`, $j = $i < 40 ? 1 : -1;\nwhile ($v[$i] == 0) `?$i++¦$i += $j¦$A[$i++ & 31]++`;\nsee($i);",
    ),
    // A state machine.
    (
        2,
        "for (int $i = 0, $v = k & 1; $i < n; $i++) {`repeat 24``counter $i`\nswitch ($v) {\ncase 0: $v = `boolean` ? 1 : 2; break;\ncase 1: {\n`block`}\n$v = 3; break;\ncase 2: si++; $v = `?0¦k & 3`; break;\ndefault: $O.next = new Node($i); $v = 0;\n}\n}",
    ),
    // Counters in fields.
    (
        2,
        "int $w = 0;\nfor ($O.i = k & 3; $O.i < n && ++$w < 50; ) {`repeat 24`\n$A[$O.i++] += `$N`;\n`?¦if (rare) escaped.i++;¦if ($B[$O.i] > 0) $O.i++;¦$O.l += $O.i;`\n}",
    ),
    (1, "si = 0;\ndo {`repeat 24`\n$A[si] = $B[si + k];\n} while (++si < n);"),
    // Long enough for its strips to be aligned.
    (
        1,
        "$N[] $v = new $N[1100 + n];`repeat 200`\nfor (int $i = k & 7; $i `?<¦<=` 1090 + n; $i++) $v[$i + `?0¦k¦3`] += $i;\nsee(java.util.Arrays.hashCode($v));",
    ),
    // Checks that only some iterations make.
    (
        2,
        "for (int $i = 0; $i < n; $i++) {`repeat 24`\nif (`?$A[$i] > 0¦($i & 3) != 0¦$i > 0¦$O.i > $A[$i]`) $B[$i `?¦- 1¦+ k¦+ 9`] += 3;\n}",
    ),
    // Checks of long offsets, as a memory segment makes them.
    (
        2,
        "long $w = rare ? (1L << `?28¦60`) + 4 : 4;\nfor (`?int¦long` $i = k; $i < n; $i += `?1¦2¦(by == 0 ? 1 : by)`) {`repeat 24`\nlong $v = `?$i * $w¦$i * (int) $w¦Math.multiplyExact($w, (long) $i) + 4 * k¦(n - $i) * 4L¦$i * 4L + (rare ? 2 : 0)`;\njava.util.Objects.checkIndex($v, 4L * n + 9);\nif (($v & 3) != 0) throw new IllegalStateException();\n$A[(int) $i] += ($N) $v;\n}",
    ),
    // Branches that are invariant, or that choose the kind of memory.
    (
        2,
        "Node $w = k > 0 ? $O : null;\nfor (int $i = 0; $i < n; $i++) {`repeat 24`\nif ($w != null && $w.i == `?7¦by`) throw new IllegalStateException();\n$A[$i] += $w == null ? 1 : $w.i;\n}",
    ),
    (
        2,
        "byte[] $j = `byte[]`;\nvar $w = k > 0 ? java.nio.ByteBuffer.wrap($j) : Library.direct($j, 0, $j.length);\nint $i = 0, $v = 0;\nfor (; $i < n - 3; $i++) {`repeat 24`\n$v += $w.getShort($i);\nif ($v == 99) break;\n$w.putShort($i, (short) ($v + $i));\n}\nsee($v + $i);",
    ),
    // Loops that only count.
    (
        2,
        "int $i = `?0¦k % 9¦-n`, $v = `int`;\nlong $w = `long`;\nfor (; $i `?<¦<=` longLimit; $i += `?1¦3`) {`repeat 200`\n$v += `?7¦k¦n << 28`;\n$w -= by;\n}\nsee($i + $v + $w);",
    ),
    (
        1,
        "int $v = 0;\nfor (int $i = n; $i > 0; $i--) {`repeat 100`\nint $j = 0;\ndo {\n$v += by;\n} while (++$j < `?k % 9¦n¦$i`);\n}\nsee($v);",
    ),
    // Searches that are long enough for chunks.
    (
        3,
        "$N[] $v = new $N[150 + n];`repeat 150`\n$v[100 + (n * 7 & 63) % (n + 50)] = ($N) `?1¦k¦by`;\nint $i = k;\nwhile (`?$i < $v.length && $v[$i] == 0¦$i < 150 && $v[$i] <= 0 && $v[$i + 1] != 2¦$i < 150 + 2 * n && $v[$i] < 1`) $i++;\nsee($i);",
    ),
    (
        2,
        "$N[] $v = new $N[150 + n], $w = $v.clone();`repeat 150`\n$w[n] = ($N) `?1¦k`;\nint $i = $v.length, $j = 0;\nwhile (--$i >= 0 && $v[`?$i¦$j`] == $w[$i]) $j++;\nsee($i * 1000 + $j);",
    ),
];
