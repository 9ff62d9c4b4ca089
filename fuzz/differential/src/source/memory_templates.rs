//! The templates of the programs that are about memory: what moves, what has two names, and what another thread sees.
//!
//! `templates.rs` explains the holes.

use super::templates::Template;

/// Pointers into arrays, and references, that stay in a frame while it allocates.
pub const MOVING: &[Template] = &[
    (1, "escaped = new Node(`int`, 2L, 0.5, `Node`);"),
    (
        3,
        "$N[] $v = new $N[`?1¦2¦4`];\nfor (int $i = 0; $i < n; $i++) {`repeat 24``counter $i`\nif ($i == $v.length) $v = java.util.Arrays.copyOf($v, `?2 * $i¦$i + 3`);\n$v[$i] = `$N`;\n}\nkept = $v;",
    ),
    (
        4,
        "$N[] $v = new $N[1];\nfor (int $i = 0; $i < (k == 0 ? 3 + (n & 1) : 0); $i++) {`repeat 2`\nif ($i == $v.length) $v = java.util.Arrays.copyOf($v, 2 * $i);\n$v[$i] = ($N) $i;\n}\nopaque(0);\nopaque(1);\nopaque(2);\nopaque(3);\nopaque(4);\nopaque(5);\nkept = $v;",
    ),
    (
        2,
        "Node[] $v = new Node[2];\nfor (int $i = 0; $i < n; $i++) {`repeat 24``counter $i`\nif ($i == $v.length) $v = java.util.Arrays.copyOf($v, 2 * $i);\n$v[$i] = `Node`;\n}\nkept = $v;",
    ),
    (
        2,
        "$N[] $v = $A;\nfor (int $i = 0; $i < n >> 2; $i++) {`repeat 8`\n$v[$i]++;\n$N[] $w = new $N[$v.length + 1];\nSystem.arraycopy($v, k, $w, 1, n);\n$v = $w;\n}\nkept = $v;",
    ),
    (
        1,
        "StringBuilder $v = new StringBuilder(1);\nfor (int $i = 0; $i < n; $i++) {`repeat 24``counter $i`\n$v.append(`char`);\n}\nsee($v.toString().hashCode());",
    ),
    (
        4,
        "Node $v = opaqueVisit(new Node(`int`)), $w = opaqueVisit(new Node(1));\nopaque(0);\nopaque(1);\nopaque(2);\n$w.next = $v;\nfor (int $i = 0; $i < `?n¦longLimit`; $i++) {`repeat 48`\nescaped = new Node($i, 2L, 0.5, $w);\n}\nNode $e = $w.next;\nopaque(3);\nopaque(4);\nopaque(5);\nopaqueVisit($e);",
    ),
    (
        3,
        "Object $v = opaqueVisit(`Node`);\nopaqueWrite();\nopaqueWrite();\nopaqueWrite();\n$O.any = $v;\nfor (int $i = 0; $i < n; $i++) {`repeat 24`\nNode $w = new Node($i);\n$w.any = `?null¦new int[$i]¦new long[2]`;\nescaped = $w;\n}\nObject $e = $O.any;\nopaqueWrite();\nopaqueWrite();\nopaqueWrite();\nkept = $e;",
    ),
    (
        2,
        "Node $v = opaqueVisit(`Node`);`bind Node $v`\nopaqueWrite();\nfor (int $i = 0; $i < n >> 2; $i++) {`repeat 8``counter $i`\nkept = new $N[$i];\n`block`}\nopaqueVisit($v);",
    ),
];

/// A place is written by one name and read by another.
pub const UNSAFE: &[Template] = &[
    (
        3,
        "si = `int`;\nRaw.U.`?putInt¦putIntVolatile¦putOrderedInt`(`?Raw.STATICS¦Raw.someStatics`, `?Raw.SI¦Raw.someSi`, `int`);\nsee(si);",
    ),
    (
        2,
        "si += `int`;\nsee(Raw.U.`?getInt¦getIntVolatile`(`?Raw.STATICS¦Raw.someStatics`, `?Raw.SI¦Raw.someSi`));\nsi = k;",
    ),
    (1, "see(sl + Raw.U.`?getAndAddLong¦getAndSetLong`(Raw.STATICS, Raw.SL, `long`) + sl);"),
    (
        1,
        "kept = $O;\nRaw.U.`?putObject¦getAndSetObject`(`?Raw.STATICS¦Raw.someStatics`, Raw.KEPT, `Node`);\nsee(bits(kept == $O));",
    ),
    (
        1,
        "see(bits(Raw.U.compareAndSwapInt(`?Raw.STATICS¦Raw.someStatics`, `?Raw.SI¦Raw.someSi`, si + (k & 1), `int`)) + si);",
    ),
    (
        3,
        "$O.i = `int`;\nRaw.U.`?putInt¦putOrderedInt¦getAndAddInt`(Raw.checked(`?$O¦escaped`), `?Raw.I¦Raw.someI`, `int`);\nsee($O.i);",
    ),
    (
        2,
        "see($O.i + si);\nRaw.U.putInt(n % 3 == 0 ? Raw.STATICS : $O, n % 3 == 0 ? Raw.SI : Raw.I, `int`);\nsee($O.i - si);",
    ),
    (
        1,
        "$O.l = `long`;\nsee(Raw.U.`?getLong¦getInt¦getShort¦getByte¦getLongVolatile`(Raw.checked($O), Raw.L));\n$O.l++;",
    ),
    (1, "Node $v = new Node(`int`);\nRaw.U.putObject($v, Raw.ANY, `Node`);\nsee(bits($v.any == $O));`declare Node $v`"),
    (
        2,
        "int[] $v = `int[]`;\nfor (int $i = 0; $i < n; $i++) {`repeat 24``counter $i`\nRaw.U.putInt($v, Raw.offset($v, `index`), $v[$i] + Raw.U.getInt($v, Raw.offset($v, k)));\n}\nsee($v[1]);",
    ),
    (
        1,
        "si = k;\nRaw.SI_HANDLE.`?set¦setOpaque¦setRelease¦setVolatile`((int) `int`);\nsee(si++ + (int) Raw.SI_HANDLE.`?get¦getAcquire`());",
    ),
    (1, "see($O.i + (int) Raw.I_HANDLE.`?getAndAdd¦getAndSet¦getAndBitwiseOr`((Node) `Node`, (int) `int`) + $O.i);"),
];

/// Finalizers, and a racing thread.
pub const OTHER_THREADS: &[Template] = &[
    (1, "`place int` += `int`;"),
    (2, "see(new Mortal(`int`, `Node`).`?odd¦square¦node.i`);"),
    (
        1,
        "try {\nsee(new Mortal(check(`?rare¦n % 5 == 0`, `int`, null), `Node`).odd);\n} catch (Failure $e) {\nsi++;\n}",
    ),
    (1, "Mortal $v = new Mortal(`int`, `Node`);\n`block`see($v.square);"),
    (2, "Racer.SHARED.word `?|=¦^=` Racer.BIT;"),
    (2, "int $v = Racer.SHARED.word;\n`block`see(bits(Racer.isWhole($v) && ($v & 1) == ($v >> 28 & 1)));"),
    (2, "for (int $i = 0; $i < n; $i++) {`repeat 24`\nRacer.SHARED.words[$i] `?|=¦^=` Racer.BIT;\n}"),
    (
        1,
        "int[] $v = new int[44];\nSystem.arraycopy(Racer.SHARED.words, k, $v, 1, `?n¦4¦3`);\nsee(bits(Racer.isWhole($v[1]) && Racer.isWhole($v[3])));",
    ),
    (
        2,
        "int[] $v = Racer.SHARED.sized;\nint $w = 0;\nfor (int $i = 0; $i < $v.length; $i++) {`repeat 20`\n$w += $v[$i];\n}\nsee($w + $v[$v.length - 1]);",
    ),
    (
        2,
        "Object $v = Racer.SHARED.object;\n`block`see(bits($v instanceof Node $w ? Racer.isWhole($w.id) : ((int[]) $v).length == 2));",
    ),
];
