//! The Java that programs are made of. Each template has a weight.
//!
//! Chosen once in a template: `$T` is a primitive type, `$N` a numeric one, `$A` and `$B` are arrays of `$N` that may
//! be the same, `$O` is a `Node` variable, `$R` the expression's own type, and `$v`, `$w`, `$i`, `$j`, `$e` new names.
//!
//! | Hole, in backticks | Gives |
//! |---|---|
//! | a type | an expression of it |
//! | `?a¦b` | one of the texts |
//! | `place TYPE` | a variable, a field or an element |
//! | `block`, `call`, `result` | statements; a call of an earlier method; a value to return |
//! | `index`, `divisor`, `rare` | what is in bounds, not 0, and false while the inputs are tame |
//! | `label`, `lazy` | an enclosing loop; a class that is not initialized at first |
//! | `declare TYPE NAME` | nothing; the variable is in scope after the statement |
//! | `bind TYPE NAME`, `counter NAME` | nothing; the rest of the template may read it, or index by it |
//! | `loop NAME`, `repeat COUNT` | nothing; the rest has this label, and runs so many times |
//!
//! `n` is usually a little under the arrays' length, `k` from 0 to 2, `by` positive and `rare` false. The bounds of
//! loops have no holes, so that no smaller program runs for ever.

use super::library_templates::LIBRARY_CALLS;
use super::loop_templates::LOOP_SHAPES;
use super::memory_templates::{MOVING, OTHER_THREADS, UNSAFE};

pub type Template = (usize, &'static str);

pub const STATEMENTS: [&[Template]; 10] =
    [ASSIGNMENTS, ASSIGNMENTS, OBJECTS, OBJECTS, CONTROL, CONTROL, LOOPS, ARRAY_LOOPS, LOOP_SHAPES, LIBRARY_CALLS];
/// For the programs that are about memory.
pub const MEMORY_STATEMENTS: [&[Template]; 8] =
    [ASSIGNMENTS, OBJECTS, CONTROL, LOOPS, MOVING, MOVING, UNSAFE, OTHER_THREADS];

const ASSIGNMENTS: &[Template] = &[
    (3, "`place $N` `?+=¦-=¦*=¦+=` `$N`;"),
    (4, "$T $v = `$T`;`declare $T $v`"),
    (3, "`place $T` = `$T`;"),
    (2, "`place int` `?^=¦|=¦&=¦<<=¦>>=¦>>>=` `int`;"),
    (1, "`place $N` `?/=¦%=` `divisor`;"),
    (1, "`place $N``?++¦--`;"),
    (1, "`place $N` += `double`;"),
    (2, "see(bits(`$T`));"),
    (3, "`call`;"),
    (1, "$O.shared += `int`;"),
    (1, "see($O.i);\n`Node`.i = `int`;\nsee($O.i);"),
    (1, "see(si + escaped.i);\nopaqueWrite();\nsee(si + escaped.i);"),
    (1, "see(bits($A[1]));\n$B[k] = `$N`;\nsee(bits($A[1]));"),
    (1, "$T[] $v = `$T[]`;`declare $T[] $v`"),
    (1, "System.arraycopy($A, `index` >> 1, $B, k, n >> 1);"),
    (1, "System.arraycopy(`Node[]`, k, `Node[]`, `index` >> 1, n >> 1);"),
    (1, "java.util.Arrays.fill($A, k, n, `$N`);"),
    (
        1,
        "$N[] $v = `?java.util.Arrays.copyOf($A, 40 + k % 9)¦$A.clone()¦java.util.Arrays.copyOfRange($A, k % 9, 48)`;`declare $N[] $v`",
    ),
    (1, "if (`rare`) `lazy`.value += `int`;"),
    (1, "see(`rare` ? `lazy`.next(`int`) + si : si);"),
    (1, "if (`rare`) new `lazy`();"),
    (1, "java.util.Arrays.fill($A, `$N`);"),
    (
        1,
        "var $v = new java.util.concurrent.atomic.`?AtomicInteger¦AtomicLong`(`int`);\nif (`rare`) kept = $v.toString();\n$v.`?lazySet¦getAndAdd¦getAndSet`(`int`);\nsee($v.getAndIncrement());",
    ),
    (
        1,
        "var $v = new java.util.zip.`?CRC32¦CRC32C¦Adler32`();\n$v.update(`byte[]`, k, n);\n$v.update(`int`);\nsee($v.getValue());",
    ),
    (
        1,
        "see(java.math.BigInteger.valueOf(`long`).shiftLeft(n * 7).`?not()¦pow(2)¦pow(3)`.multiply(java.math.BigInteger.valueOf(`long`).shiftLeft(n).not()).hashCode());",
    ),
    (
        1,
        "Object[] $v = java.util.Arrays.copyOf(`Node[]`, n + k % 9, `?Object¦Node¦Node.Heavy`[].class);\nkept = `?$v¦$v.clone()¦$v[1]`;",
    ),
];

const OBJECTS: &[Template] = &[
    (3, "Node $v = new Node(`int`, `long`, `double`, `Node`);`declare Node $v`"),
    (2, "Node $v = `Node`;`declare Node $v`"),
    (2, "Node $v = new Node(`int`);\nif (`boolean`) $v = new Node(`int`, 2L, 0.5, $v);`declare Node $v`"),
    (1, "Node $v = new Node(`int`), $w = new Node(1, 2L, 3.0, $v);\n$v.next = $w;`declare Node $v``declare Node $w`"),
    (3, "`place Node` = `Node`;"),
    (1, "`place Object` = `Object`;"),
    (3, "if (`rare`) `?escaped = $O¦kept = $O¦opaqueVisit($O)¦escaped.any = $O¦$O.any = $O`;"),
    (3, "$O.`?i¦l¦b¦c¦d` += `int`;"),
    (
        1,
        "$N[] $v = {`$N`, `$N`, `$N`};\n$v[`?0¦2¦k¦n & 1`] += `$N`;\nif (`rare`) kept = $v;\nsee(bits($v[0]) - bits($v[2]));",
    ),
    (1, "Object[] $v = {`Node`, `Object`};\nif (`rare`) `?kept = $v¦$v[k] = $v[0]`;\nsee(((Node) $v[0]).i);"),
    (1, "Object[] $v = `Node[]`;\n$v[`index`] = `Object`;"),
    (1, "int[][] $v = new int[2][k % 5 + 1];\n$v[n & 1][0] = `int`;\nsee($v[1][0]);"),
    (1, "Integer $v = `int`, $w = `int`;\nif (`rare`) kept = $v;\nsee($v + $w + bits($v == $w));"),
    (1, "Shape $v = `Shape`;`declare Shape $v`"),
    (3, "synchronized (`?$O¦$O¦new Node(0)¦escaped`) {\n`block`}"),
    (2, "synchronized ($O) {\nsynchronized (`Node`) {\n`block`}\nsee(bits(`rare` && Thread.holdsLock($O)));\n}"),
    (1, "synchronized ($O) {\n$O.i++;\n}\nsynchronized ($O) {\nif (`rare`) opaqueVisit($O);\n}"),
    (
        2,
        "Node $v = new Node(`int`);\n`?opaqueLend($v)¦opaqueLend($v).i++¦opaqueVisit($v)`;\nsynchronized ($v) {\n$v.i += `int`;\n`block`opaqueLend($v);\n`?¦¦see(bits(Thread.holdsLock($v)));`\n}\nsee($v.i);",
    ),
    (2, "Node $v = new Node(`int`);`bind Node $v`\nsynchronized ($v) {\n`block`if (`rare`) opaqueVisit($v);\n}"),
    (
        2,
        "Node $v = $O;\nfor (int $i = 0; $i < n >> 2; $i++) {`repeat 8``counter $i``bind Node $v`\n$v = new Node($v.i + `int`, $v.l + $i, $v.d, `?null¦$v¦$O`);\nif (`rare`) escaped = $v;\n}`declare Node $v`",
    ),
    (
        1,
        "Node $v = new Node(1), $w = new Node(2);\nfor (int $i = 0; $i < n >> 2; $i++) {`repeat 8``counter $i`\nNode $e = $v;\n$v = $w;\n$w = $e;\n$v.i += `int`;\n}`declare Node $v``declare Node $w`",
    ),
];

const CONTROL: &[Template] = &[
    (1, "if (`boolean`) `place $N` += `$N`;"),
    (3, "if (`boolean`) {\n`block`} else {\n`block`}"),
    (3, "if (`rare`) {\n`block`}"),
    (2, "if (`rare`) return `result`;"),
    (3, "if (`boolean`) `?break¦continue` `label`;"),
    (2, "if (`rare`) `?break¦continue` `label`;"),
    (1, "if (`rare`) throw new Failure(`int`, `Node`);"),
    (1, "switch (`int` & 3) {\ncase 0: {\n`block`}\ncase 1: si++; break;\ncase 3: {\n`block`}\n}"),
    (
        1,
        "switch ((int) `int`) {\ncase Integer.MIN_VALUE: case 7: sl--; break;\ncase -1: case 64: si++;\ndefault: {\n`block`}\n}",
    ),
    (
        3,
        "try {\n`block`} catch (`?RuntimeException¦NullPointerException¦ArithmeticException | IndexOutOfBoundsException¦LinkageError` $e) {\n`block`}",
    ),
    (
        2,
        "try {\n`block`check(`?rare¦n % 5 == 0`, `int`, `Node`);\n} catch (Failure $e) {\nsee($e.code);\nif ($e.node != null) $e.node.i++;\n}",
    ),
    (3, "try {\n`block`} finally {\n`block`}"),
    (
        1,
        "try {\n`place $N` += opaqueCheck(`?rare¦n % 5 == 0`, `int`);\n`block`} catch (Failure $e) {\n`place $N`++;\n}",
    ),
    (
        2,
        "try {\n`place int` += `?k / (n & 3)¦$A[n + (n & 3) * 9] > 0 ? 1 : 2¦(n % 3 == 0 ? null : $O).i¦((Node) (n % 3 == 0 ? (Object) $A : $O)).i`;\n} catch (`?RuntimeException¦NullPointerException | ArithmeticException¦IndexOutOfBoundsException | ClassCastException` $e) {\n`?si++¦see($e.getClass().getName().length())¦if (rare) see(bits($e.getCause() == null))`;\n}",
    ),
    (1, "if (`Object` instanceof Node $v) {`bind Node $v`\n`block`}"),
];

const LOOPS: &[Template] = &[
    (1, "`place $N` -= `$N`;"),
    (5, "$e: for (int $i = 0; $i < n; $i++) {`repeat 24``loop $e``counter $i`\n`block`}"),
    (2, "$e: for (int $i = k & 3; $i `?<¦<=` n; $i += `?1¦2¦3¦7`) {`repeat 16``loop $e``counter $i`\n`block`}"),
    (2, "$e: for (int $i = n; $i `?>¦>=` `?0¦1`; $i -= `?1¦1¦2¦5`) {`repeat 20``loop $e``counter $i`\n`block`}"),
    (1, "$e: for (int $i = 0; $i < `?2¦3¦4¦8`; $i++) {`repeat 4``loop $e``counter $i`\n`block`}"),
    (1, "$e: for (int $i = 0; $i != (n & 7); $i++) {`repeat 4``loop $e``counter $i`\n`block`}"),
    (
        1,
        "$e: for (long $j = 0; $j < n; $j++) {`repeat 24``loop $e`\nint $i = (int) $j;`counter $i``bind long $j`\n`block`}",
    ),
    (1, "$e: for ($N $v : $A) {`repeat 44``loop $e``bind $N $v`\n`block`}"),
    (1, "int $i = 0;\n$e: do {`repeat 8``loop $e``counter $i`\n`block`} while (++$i < n >> 2);"),
    (1, "int $i = n >> 1;\n$e: while ($i-- > 0) {`repeat 12``loop $e``counter $i`\n`block`}\nsee($i);"),
    (
        1,
        "for (int $i = 0; $i < n >> 2; $i++) {`counter $i`\nfor (int $j = $i; $j < 8; $j++) {`repeat 30``counter $j`\n`block`}\n}",
    ),
    (
        1,
        "$e: for (int $i = Integer.MAX_VALUE - (n & 15); $i `?> 0; $i += 3¦< Integer.MAX_VALUE; $i++¦> 0; $i++`) {`repeat 8``loop $e``bind int $i`\n`block`}",
    ),
    (
        1,
        "$e: for (int $i = Integer.MIN_VALUE + (n & 15); $i `?< 0; $i -= 2¦> Integer.MIN_VALUE; $i--`) {`repeat 8``loop $e``bind int $i`\n`block`}",
    ),
    (
        2,
        "int $w = 0, $v = rare ? Integer.MAX_VALUE - (n & 3) : n;\nfor (int $i = $v - 9; $i `?<¦<=` $v; $i += `?1¦2¦4`) {`repeat 10``bind int $i`\nif (++$w > 20) break;\n`block`}\nsee($w);",
    ),
    (
        1,
        "int $w = 0, $v = rare ? Integer.MIN_VALUE + (n & 3) : -n;\nfor (int $i = $v + 9; $i `?>¦>=` $v; $i -= `?1¦3`) {`repeat 10``bind int $i`\nif (++$w > 20) break;\n`block`}\nsee($w);",
    ),
    (
        1,
        "int $w = 0;\nfor (long $j = (rare ? Long.MAX_VALUE : n) - 6, $v = $j + 6; $j <= $v; $j += `?1¦4`) {`repeat 8``bind long $j`\nif (++$w > 12) break;\n`block`}",
    ),
    (
        1,
        "for (`?byte¦short¦char` $i = 120; $i > 0 && $i < 120 + (n & 15); $i++) {`repeat 8``bind int ((int)$i)`\n`block`}",
    ),
    (
        1,
        "for (int $i = rare ? Integer.MIN_VALUE : 0; $i < n; $i += rare ? 1 << 29 : 9) {`repeat 4``counter $i`\n`block`}",
    ),
    (2, "$e: for (int $i = 0, $v = by < 1 ? 1 : by; $i < n; $i += $v) {`repeat 10``loop $e``counter $i`\n`block`}"),
    (
        1,
        "int $w = 0;\nfor (int $i = k; $i `?<¦!=` n; $i += `?by¦1¦(rare ? Integer.MAX_VALUE : 2)`) {`repeat 16``counter $i`\nif (++$w > 40) break;\n`block`}",
    ),
    (1, "for (long $j = (long) n << 32, $v = $j - 40; $j > $v; $j -= `?3¦7`) {`repeat 10``bind long $j`\n`block`}"),
    (1, "for (int $i = `?-2000000000¦Integer.MIN_VALUE`; $i < n; $i += 1 << 28) {`repeat 8``bind int $i`\n`block`}"),
];

/// Loops that a vectorizer or a range check elimination would take.
const ARRAY_LOOPS: &[Template] = &[
    (1, "$A[`index`] = `$N`;"),
    (
        3,
        "for (int $i = 0; $i < n; $i++) {`repeat 24``counter $i`\n$A[`index`] = ($N) ($B[`index`] `?+¦-¦*` `?3¦k¦$i¦$A[$i]`);\n}",
    ),
    (2, "for (int $i = 0; $i < $A.length; $i++) {`repeat 44``counter $i`\n$A[$i] `?=¦+=¦*=` `$N`;\n}"),
    (2, "for (int $i = n; $i > 0; $i--) {`repeat 24`\n$A[$i] = $B[$i `?- 1¦+ 1¦+ k¦- k`];\n}"),
    (
        2,
        "$N $v = `$N`;\nfor (int $i = 0; $i < n; $i++) {`repeat 24`\n$v `?+= $A[$i]¦+= $A[$i] * $B[$i]¦= ($N) Math.max($v, $A[$i])¦= ($N) Math.min($v, $A[$i])¦= ($N) (31 * $v + $A[$i])`;\n}`declare $N $v`",
    ),
    (1, "for (int $i = 0; $i < n; $i++) {`repeat 24`\nif ($A[$i] `?<¦>=¦==` $B[$i + k]) $A[$i] = ($N) -$B[$i];\n}"),
    (1, "for (int $i = 0; $i < n >> 1; $i++) {`repeat 12`\n$A[2 * $i `?+ 1¦+ k¦`] += $B[`?$i¦2 * $i¦n - 2 * $i`];\n}"),
    (
        1,
        "int $i = 0;\ntry {\nfor (; $i < n + `?0¦0¦8`; $i++) {`repeat 24`\n$A[$i + k]++;\n$B[$i]--;\n}\n} catch (IndexOutOfBoundsException $e) {\nsee($i);\n}",
    ),
    (
        1,
        "for (int $i = 0, $j = n; $i < $j; $i++, $j--) {`repeat 12`\n$N $v = $A[$i];\n$A[$i] = $B[$j];\n$B[$j] = $v;\n}",
    ),
    (
        1,
        "for (int $i = 0; $i < 4; $i++) {\nfor (int $j = 0; $j < n >> 2; $j++) {`repeat 24`\n$A[$i * (n >> 2) + $j] += $B[$j + k];\n}\n}",
    ),
    (
        2,
        "long $v = 0;\nfor (int $i = `?0¦-k % 9¦1`; $i < longLimit; $i += `?1¦1¦3`) {`repeat 200`\n$v += `?$i ^ $v >> 3¦$A[$i & 31]¦$O.i++¦$i * $i`;\n}`declare long $v`",
    ),
    (
        1,
        "int $v = 0;\nfor (int $i = longLimit; $i >= 0; $i--) {`repeat 200`\n$v = 31 * $v + $i;\n$A[$i & 15] += $v;\n}`declare int $v`",
    ),
];

pub const INDICES: &[Template] =
    &[(3, "(`int` & 31)"), (2, "`?0¦1¦2¦5¦40`"), (1, "k"), (1, "n"), (1, "(n + k)"), (1, "Math.abs(`int` % 40)")];
pub const LOOP_INDICES: &[Template] = &[
    (5, "$i"),
    (2, "($i + 1)"),
    (2, "($i + k)"),
    (1, "(n - $i)"),
    (1, "($i >> 1)"),
    (1, "($i + by - 1 & 31)"),
    (1, "($i + (k - 2) + 2)"),
];
pub const DIVISORS: &[Template] =
    &[(3, "by"), (2, "(`int` | 1)"), (3, "`?2¦3¦7¦8¦10¦(-1)¦(-4)¦641¦Integer.MIN_VALUE`"), (1, "(by * by)")];
pub const RARE: &[Template] = &[
    (5, "rare"),
    (1, "(by <= 0)"),
    (1, "(k > 2)"),
    (1, "(rare && `boolean`)"),
    (1, "(n == 17)"),
    (1, "(`int` == -1)"),
];

pub fn expressions(ty: &str) -> &'static [Template] {
    match ty {
        "int" => INTS,
        "long" => LONGS,
        "float" | "double" => FLOATS,
        "boolean" => BOOLEANS,
        "Node" => NODES,
        "Object" => ANY_OBJECTS,
        "Shape" => SHAPES,
        "String" => STRINGS,
        _ => NARROW,
    }
}

const NARROW: &[Template] = &[
    (3, "(($R) `int`)"),
    (2, "(($R) `$N`)"),
    (2, "(($R) (`$R` `?+¦-¦*¦>>¦>>>¦<<` `$R`))"),
    (1, "(`boolean` ? `$R` : `$R`)"),
    (1, "(`place $R` `?+=¦>>>=` `int`)"),
];

const INTS: &[Template] = &[
    (6, "(`int` `?+¦-¦*¦+` `int`)"),
    (3, "(`int` `?&¦|¦^` `int`)"),
    (3, "(`int` `?<<¦>>¦>>>` `int`)"),
    (3, "(`int` `?/¦%` `divisor`)"),
    (1, "(`?-¦~``int`)"),
    (4, "((int) `$N`)"),
    (1, "((int) (`?byte¦short¦char`) `int`)"),
    (2, "(`boolean` ? `int` : `int`)"),
    (1, "(`place int``?++¦--¦ += k`)"),
    (1, "Math.`?min¦max`(`int`, `int`)"),
    (1, "Math.`?abs¦negateExact¦incrementExact`(`int`)"),
    (1, "Math.`?addExact¦subtractExact¦multiplyExact`(`int` >> `?0¦16`, k + 1)"),
    (1, "`?Math.floorDiv¦Math.floorMod¦Integer.divideUnsigned¦Integer.remainderUnsigned`(`int`, `divisor`)"),
    (
        1,
        "Integer.`?bitCount¦numberOfLeadingZeros¦numberOfTrailingZeros¦reverseBytes¦reverse¦signum¦highestOneBit`(`int`)",
    ),
    (1, "Integer.`?rotateLeft¦rotateRight¦compare¦compareUnsigned`(`int`, `int`)"),
    (1, "Long.`?bitCount¦numberOfLeadingZeros¦numberOfTrailingZeros¦signum¦hashCode`(`long`)"),
    (1, "`?Float.floatToIntBits¦Math.round`(`float`)"),
    (1, "Double.compare(`double`, `double`)"),
    (3, "`Shape`.apply(`int`)"),
    (3, "`Node`.`?weight()¦id¦i¦add(k)¦divide(by)¦shared`"),
    (1, "`$T[]`.length"),
    (1, "opaque(`int`)"),
    (1, "check(`rare`, `int`, `Node`)"),
    (1, "java.util.Objects.checkIndex(`index`, 44)"),
    (1, "java.util.Arrays.`?hashCode($A)¦mismatch($A, $B)¦compare($A, $B)`"),
    (
        1,
        "`String`.`?length()¦hashCode()¦codePointAt(k)¦indexOf('o')¦indexOf(101 + k, k)¦indexOf(\"fox\")¦lastIndexOf('e')`",
    ),
    (1, "((int) `String`.charAt(`index` & 7))"),
    (1, "`String`.compareTo(`String`)"),
    (1, "Integer.valueOf(`int`).intValue()"),
    (1, "(switch (`int` & 3) { case 0 -> `int`; case 2 -> `int`; default -> k; })"),
];

const LONGS: &[Template] = &[
    (5, "(`long` `?+¦-¦*` `long`)"),
    (2, "(`long` `?&¦|¦^` `long`)"),
    (2, "(`long` `?<<¦>>¦>>>` `int`)"),
    (2, "(`long` `?/¦%` `divisor`)"),
    (1, "(`long` `?/¦%` (`long` | 1))"),
    (4, "((long) `$N`)"),
    (1, "(`?-¦~``long`)"),
    (1, "(`boolean` ? `long` : `long`)"),
    (1, "Math.`?min¦max¦multiplyHigh¦addExact`(`long`, `long`)"),
    (1, "`?Math.abs¦Long.reverseBytes¦Long.lowestOneBit`(`long`)"),
    (1, "Long.rotateLeft(`long`, `int`)"),
    (1, "`?Double.doubleToLongBits¦Math.round`(`double`)"),
    (1, "Math.`?subtractExact¦multiplyExact¦floorMod`(`long`, `long`)"),
    (1, "((long) Math.toIntExact(`long`))"),
    (1, "Long.valueOf(`long`).longValue()"),
];

const FLOATS: &[Template] = &[
    (6, "(`$R` `?+¦-¦*¦/` `$R`)"),
    (1, "(`$R` % `$R`)"),
    (2, "(`$R` * `$R` + `$R`)"),
    (1, "(-`$R`)"),
    (4, "(($R) `$N`)"),
    (2, "(`$R` `?<¦>¦<=¦==` `$R` ? `$R` : `$R`)"),
    (2, "Math.`?min¦max`(`$R`, `$R`)"),
    (1, "Math.`?abs¦signum`(`$R`)"),
    (1, "Math.fma(`$R`, `$R`, `$R`)"),
    (1, "(($R) StrictMath.`?sin¦log¦atan¦exp¦cbrt`(`$R`))"),
    (2, "(($R) Math.`?sqrt¦floor¦ceil¦rint`(`$R`))"),
];

const BOOLEANS: &[Template] = &[
    (5, "(`$N` `?<¦<=¦>¦>=¦==¦!=` `$N`)"),
    (2, "((`int` & `?1¦3¦4`) == 0)"),
    (1, "(!(`$N` `?<¦>=` `$N`))"),
    (3, "(`boolean` `?&&¦||¦^¦&¦==` `boolean`)"),
    (1, "`rare`"),
    (2, "(`Node` `?==¦!=` `Node`)"),
    (1, "(`Node`.`?next¦any` == null)"),
    (2, "(`Object` instanceof `?Node¦Shape¦Node.Heavy¦Cloneable¦int[]¦Object[]¦String`)"),
    (1, "(`Object`.getClass() == `?Node¦String¦Shape.Plain`.class)"),
    (1, "`?Node¦Shape`.class.isInstance(`Object`)"),
    (1, "`String`.`?equals¦startsWith¦contains`(`String`)"),
    (1, "java.util.Arrays.equals($A, $B)"),
    (1, "Double.`?isNaN¦isInfinite¦isFinite`(`double`)"),
    (1, "Thread.holdsLock(`Node`)"),
];

const NODES: &[Template] = &[
    (3, "new Node(`int`)"),
    (2, "new Node(`int`, `long`, `double`, `Node`)"),
    (3, "(`boolean` ? `Node` : `Node`)"),
    (2, "`Node`.nextOr(`Node`)"),
    (1, "(`rare` ? null : `Node`)"),
    (1, "`Node`.copy()"),
    (2, "`Shape`.visit(`Node`)"),
    (1, "((Node) `Object`)"),
    (1, "opaqueVisit(`Node`)"),
    (2, "opaqueArrival(`rare`, `Node`)"),
    (1, "(`rare` ? Node.Heavy.make(k) : `Node`)"),
];

const ANY_OBJECTS: &[Template] = &[
    (4, "((Object) `Node`)"),
    (2, "(`rare` ? (Object) `?$A¦null¦\"text\"¦Shape.of(1, k)` : `Node`)"),
    (1, "((Object) `Shape`)"),
    (1, "((Object) `$T`)"),
];

const SHAPES: &[Template] = &[
    (3, "((Shape) new Shape.Plain(`int`))"),
    (2, "(`rare` ? Shape.of(1 + (n & 3), k) : `Shape`)"),
    (1, "(`boolean` ? `Shape` : `Shape`)"),
    (1, "((Shape) $v -> $v * k + n)"),
];

const STRINGS: &[Template] = &[
    (2, "(`boolean` ? `String` : `String`)"),
    (1, "`String`.substring(k)"),
    (1, "(`?\"ab\"¦\"\\u0101\"` + `int` + `char`)"),
    (1, "new String(`String`.toCharArray())"),
    (1, "new String(`char[]`, k, n)"),
];
