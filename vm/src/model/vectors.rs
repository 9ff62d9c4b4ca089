//! What a compiler needs to know of the Vector API's library: its calls, its operators and its classes, in each release.

use lanner_bytecode::{Condition, Instruction};
use lanner_classfile::{Signature, Type};

use super::body::Body;
use super::class::{Class, ClassRef};
use super::field::FieldRef;

const SUPPORT: &str = "jdk/internal/vm/vector/VectorSupport";
const PAYLOAD: &str = "jdk/internal/vm/vector/VectorSupport$VectorPayload";
const PACKAGE: &str = "jdk/incubator/vector/";
const MASK: &str = "jdk/incubator/vector/VectorMask";
const ABSTRACT_MASK: &str = "jdk/incubator/vector/AbstractMask";
const ABSTRACT_SHUFFLE: &str = "jdk/incubator/vector/AbstractShuffle";
/// In the table, it stands for the class of each species' masks.
const EACH_MASK: &str = "jdk/incubator/vector/*Mask";
const SHUFFLE: &str = "jdk/incubator/vector/VectorShuffle";
/// A class has one of these, whose result is the array of its lanes.
const PAYLOAD_GETTERS: [&str; 4] = ["vec", "getBits", "indices", "reorder"];

/// What a call does. Those with an `Opcode` or a `Mask` among their arguments take that into account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A vector with the bits of the number in each lane, or a mask with one bit of it in each.
    FromBits,
    Lanewise,
    /// A shift or rotation by one count.
    Shift,
    Compare,
    Blend,
    Reduce,
    /// Whether any lane of a mask is set, or all are.
    TestMask,
    QueryMask,
    MaskToLong,
    /// With an index that nothing has checked.
    LaneIsSet,
    /// The mask of the lanes that an index in `offset..limit` stands for. They are the first few.
    FirstLanes,
    AddIndex,
    Extract,
    /// As `Extract`, but all NaNs have the same bits.
    ExtractWithOneNan,
    Insert,
    Convert,
    CastMask,
    /// The shuffle of `start + step * lane`. Its third number says whether the indices wrap.
    Iota,
    ShuffleToVector,
    WrapIndices,
    Rearrange,
    SelectFrom,
    SelectFromTwo,
    CompressOrExpand,
    Load,
    Store,
    Gather,
    Scatter,
}

/// What an argument is for. The letters spell the rows of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    Opcode = b'o',
    /// That of each `Vector`, and of the result unless another role gives it.
    Class = b'c',
    ResultClass = b'r',
    MaskClass = b'k',
    IndicesClass = b'h',
    /// The species of the result, which is a mask.
    Species = b'p',
    /// A vector, mask or shuffle.
    Vector = b'v',
    /// Null stands for all lanes.
    Mask = b'm',
    /// A shuffle, or a vector of ints.
    Indices = b's',
    Int = b'i',
    Long = b'j',
    /// With `Offset`, an address as `Unsafe` takes it.
    Base = b'b',
    Offset = b'a',
}

/// The class, the method and a letter for each argument. A capital is the type of one that only the fallback needs.
type Row = (&'static str, &'static str, &'static str, Operation);

const ROWS: &[Row] = &[
    // In every release.
    (SUPPORT, "blend", "ckLIvvmL", Operation::Blend),
    (SUPPORT, "convert", "ocLIrLIvLL", Operation::Convert),
    (SUPPORT, "extract", "cLIviL", Operation::Extract),
    (SUPPORT, "indexVector", "cLIviLL", Operation::AddIndex),
    (SUPPORT, "insert", "cLIvijL", Operation::Insert),
    (SUPPORT, "maskReductionCoerced", "ocLIvL", Operation::QueryMask),
    (SUPPORT, "test", "ocLIvLL", Operation::TestMask),
    (MASK, "fromLong", "pj", Operation::FromBits),
    // 17.
    (SUPPORT, "binaryOp", "ocLIvvL", Operation::Lanewise),
    (SUPPORT, "broadcastCoerced", "cLIjLL", Operation::FromBits),
    (SUPPORT, "broadcastInt", "ocLIviL", Operation::Shift),
    (SUPPORT, "compare", "ocrLIvvL", Operation::Compare),
    (SUPPORT, "load", "cLIbaLILL", Operation::Load),
    (SUPPORT, "loadWithMap", "cLIhbasLILILL", Operation::Gather),
    (SUPPORT, "rearrangeOp", "chLIvsL", Operation::Rearrange),
    (SUPPORT, "reductionCoerced", "ocLIvL", Operation::Reduce),
    (SUPPORT, "store", "cLIbavLIL", Operation::Store),
    (SUPPORT, "storeWithMap", "cLIhbasvLILIL", Operation::Scatter),
    (SUPPORT, "ternaryOp", "ocLIvvvL", Operation::Lanewise),
    (SUPPORT, "unaryOp", "ocLIvL", Operation::Lanewise),
    (EACH_MASK, "defaultMaskCast", "vp", Operation::CastMask),
    (ABSTRACT_MASK, "toLong", "v", Operation::MaskToLong),
    // 17 and 21.
    (ABSTRACT_SHUFFLE, "wrapIndexes", "v", Operation::WrapIndices),
    (SUPPORT, "shuffleIota", "LcLIiiiL", Operation::Iota),
    (SUPPORT, "shuffleToVector", "cLhsIL", Operation::ShuffleToVector),
    (ABSTRACT_MASK, "laneIsSet", "vi", Operation::LaneIsSet),
    // 21.
    (SUPPORT, "load", "cLIbaLJLL", Operation::Load),
    (SUPPORT, "loadMasked", "ckLIbamILJLL", Operation::Load),
    (SUPPORT, "store", "cLIbavLJL", Operation::Store),
    (SUPPORT, "storeMasked", "ckLIbavmLJL", Operation::Store),
    // 21 and 25.
    (SUPPORT, "binaryOp", "ockLIvvmL", Operation::Lanewise),
    (SUPPORT, "broadcastInt", "ockLIvimL", Operation::Shift),
    (SUPPORT, "compare", "ocrLIvvmL", Operation::Compare),
    (SUPPORT, "compressExpandOp", "ockLIvmL", Operation::CompressOrExpand),
    (SUPPORT, "fromBitsCoerced", "cLIjILL", Operation::FromBits),
    (SUPPORT, "indexPartiallyInUpperRange", "cLIjjL", Operation::FirstLanes),
    (SUPPORT, "loadWithMap", "ckLIhbasmLILILL", Operation::Gather),
    (SUPPORT, "rearrangeOp", "chkLIvsmL", Operation::Rearrange),
    (SUPPORT, "reductionCoerced", "ockLIvmL", Operation::Reduce),
    (SUPPORT, "storeWithMap", "ckLIhbasvmLILIL", Operation::Scatter),
    (SUPPORT, "ternaryOp", "ockLIvvvmL", Operation::Lanewise),
    (SUPPORT, "unaryOp", "ockLIvmL", Operation::Lanewise),
    // 25.
    (SUPPORT, "load", "cLIbaZLJLL", Operation::Load),
    (SUPPORT, "loadMasked", "ckLIbaZmILJLL", Operation::Load),
    (SUPPORT, "selectFromOp", "ckLIvvmL", Operation::SelectFrom),
    (SUPPORT, "selectFromTwoVectorOp", "cLIvvvL", Operation::SelectFromTwo),
    (SUPPORT, "store", "cLIbaZvLJL", Operation::Store),
    (SUPPORT, "storeMasked", "ckLIbaZvmLJL", Operation::Store),
];

/// A method of the library that stands for an operation on vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    row: u8,
    pub operation: Operation,
}

impl Call {
    pub(super) fn find(class: &str, name: &str, descriptor: &str, signature: Signature) -> Option<Call> {
        let class = match class {
            SUPPORT | MASK | ABSTRACT_MASK | ABSTRACT_SHUFFLE => class,
            _ if class.starts_with(PACKAGE) && class.ends_with("Mask") => EACH_MASK,
            _ => return None,
        };
        let type_of = |letter| match letter {
            b'o' | b'i' | b'I' => Type::Int,
            b'j' | b'a' | b'J' => Type::Long,
            b'Z' => Type::Boolean,
            _ => Type::Ref,
        };
        let receivers = usize::from(![SUPPORT, MASK].contains(&class));
        let fits = |letters: &str| letters.bytes().skip(receivers).map(type_of).eq(signature.parameters());
        let row = ROWS.iter().position(|row| (row.0, row.1) == (class, name) && fits(row.2))?;
        let operation = match ROWS[row].3 {
            // The releases in which it takes no mask are those whose fallback calls `floatToIntBits`.
            Operation::Extract if !descriptor.contains(PAYLOAD) => Operation::ExtractWithOneNan,
            other => other,
        };
        Some(Call { row: row as u8, operation })
    }

    /// The positions of the arguments that have this role.
    pub fn positions(self, role: Role) -> impl Iterator<Item = usize> {
        ROWS[usize::from(self.row)].2.bytes().enumerate().filter(move |letter| letter.1 == role as u8).map(|it| it.0)
    }
}

/// A function of one lane from each operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Abs,
    Negate,
    Sqrt,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    ReverseBytes,
    Add,
    Sub,
    Mul,
    /// An integer that is divided by 0 gives any number.
    Div,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    SaturatingAdd,
    SaturatingSub,
    UnsignedSaturatingAdd,
    UnsignedSaturatingSub,
    And,
    Or,
    Xor,
    /// The count of a shift or rotation is taken modulo the lane's width.
    Shl,
    Shr,
    Ushr,
    RotateLeft,
    RotateRight,
    FusedMultiplyAdd,
}

impl Lanewise {
    pub fn operands(self) -> usize {
        use Lanewise::*;
        match self {
            Abs | Negate | Sqrt | BitCount | LeadingZeros | TrailingZeros | ReverseBits | ReverseBytes => 1,
            FusedMultiplyAdd => 3,
            _ => 2,
        }
    }

    pub fn exists_for(self, lane: Type) -> bool {
        use Lanewise::*;
        match self {
            And | Or | Xor => !lane.kind().is_floating(),
            _ if lane == Type::Boolean => false,
            Abs | Negate | Add | Sub | Mul | Div | Min | Max => true,
            Sqrt | FusedMultiplyAdd => lane.kind().is_floating(),
            _ => !lane.kind().is_floating(),
        }
    }
}

/// What an `Opcode` asks for. The numbers change from one release to the next, and the names of their constants do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Lanewise(Lanewise),
    Compare(Condition),
    CompareUnsigned(Condition),
    AllTrue,
    Cast,
    UnsignedCast,
    Reinterpret,
    TrueCount,
    FirstTrue,
    LastTrue,
    ToLong,
    Compress,
    Expand,
    CompressMask,
}

impl Operation {
    /// The constants of `VectorSupport` that an opcode of this operation may be, each with its short name.
    pub fn opcodes(self, support: ClassRef) -> Vec<(FieldRef, String)> {
        let prefix = if matches!(self, Operation::Compare | Operation::TestMask) { "BT_" } else { "VECTOR_OP_" };
        support.static_fields().filter_map(|field| Some((field, field.name().strip_prefix(prefix)?.into()))).collect()
    }
}

impl Operator {
    pub fn named(name: &str) -> Option<Operator> {
        use self::Lanewise::*;
        use Condition::*;
        Some(match name {
            "ABS" => Operator::Lanewise(Abs),
            "NEG" => Operator::Lanewise(Negate),
            "SQRT" => Operator::Lanewise(Sqrt),
            "BIT_COUNT" => Operator::Lanewise(BitCount),
            "LZ_COUNT" => Operator::Lanewise(LeadingZeros),
            "TZ_COUNT" => Operator::Lanewise(TrailingZeros),
            "REVERSE" => Operator::Lanewise(ReverseBits),
            "REVERSE_BYTES" => Operator::Lanewise(ReverseBytes),
            "ADD" => Operator::Lanewise(Add),
            "SUB" => Operator::Lanewise(Sub),
            "MUL" => Operator::Lanewise(Mul),
            "DIV" => Operator::Lanewise(Div),
            "MIN" => Operator::Lanewise(Min),
            "MAX" => Operator::Lanewise(Max),
            "UMIN" => Operator::Lanewise(UnsignedMin),
            "UMAX" => Operator::Lanewise(UnsignedMax),
            "SADD" => Operator::Lanewise(SaturatingAdd),
            "SSUB" => Operator::Lanewise(SaturatingSub),
            "SUADD" => Operator::Lanewise(UnsignedSaturatingAdd),
            "SUSUB" => Operator::Lanewise(UnsignedSaturatingSub),
            "AND" => Operator::Lanewise(And),
            "OR" => Operator::Lanewise(Or),
            "XOR" => Operator::Lanewise(Xor),
            "LSHIFT" => Operator::Lanewise(Shl),
            "RSHIFT" => Operator::Lanewise(Shr),
            "URSHIFT" => Operator::Lanewise(Ushr),
            "LROTATE" => Operator::Lanewise(RotateLeft),
            "RROTATE" => Operator::Lanewise(RotateRight),
            "FMA" => Operator::Lanewise(FusedMultiplyAdd),
            "eq" => Operator::Compare(Eq),
            "ne" => Operator::Compare(Ne),
            "lt" => Operator::Compare(Lt),
            "le" => Operator::Compare(Le),
            "gt" => Operator::Compare(Gt),
            "ge" => Operator::Compare(Ge),
            "ult" => Operator::CompareUnsigned(Lt),
            "ule" => Operator::CompareUnsigned(Le),
            "ugt" => Operator::CompareUnsigned(Gt),
            "uge" => Operator::CompareUnsigned(Ge),
            "overflow" => Operator::AllTrue,
            "CAST" => Operator::Cast,
            "UCAST" => Operator::UnsignedCast,
            "REINTERPRET" => Operator::Reinterpret,
            "MASK_TRUECOUNT" => Operator::TrueCount,
            "MASK_FIRSTTRUE" => Operator::FirstTrue,
            "MASK_LASTTRUE" => Operator::LastTrue,
            "MASK_TOLONG" => Operator::ToLong,
            "COMPRESS" => Operator::Compress,
            "EXPAND" => Operator::Expand,
            "MASK_COMPRESS" => Operator::CompressMask,
            _ => return None,
        })
    }
}

/// A final class of vectors, masks or shuffles. Its one field holds an array of the lanes, which nothing changes.
pub struct Concrete {
    pub payload: FieldRef,
    pub lane: Type,
    /// The static field with the number of lanes.
    pub length: FieldRef,
}

impl Concrete {
    pub fn of(class: ClassRef) -> Option<Concrete> {
        let payload = payload_field(class).filter(|_| class.is_final())?;
        let mut methods = class.ancestry().flat_map(|it| it.declared_methods());
        let getter = methods.find(|it| PAYLOAD_GETTERS.contains(&it.name()) && it.descriptor().starts_with("()["))?;
        let lane = Type::of(&getter.descriptor()["()[".len()..])?;
        Some(Concrete { payload, lane, length: class.declared_field("VLENGTH")? })
    }
}

fn payload_field(class: ClassRef) -> Option<FieldRef> {
    is_of_library(&class).then(|| class.ancestry().find(|it| it.name() == PAYLOAD)?.declared_field("payload"))?
}

/// Whether it is a class of vectors, masks or shuffles, abstract or not.
pub fn has_lanes(class: ClassRef) -> bool {
    payload_field(class).is_some()
}

pub fn is_shuffle(class: ClassRef) -> bool {
    class.ancestry().any(|it| it.name() == SHUFFLE)
}

/// The field of a species that holds the class of its masks.
pub fn mask_class_field(species: ClassRef) -> Option<FieldRef> {
    species.instance_fields().find(|field| is_of_library(&field.holder) && field.name() == "maskType")
}

pub fn is_of_library(class: &Class) -> bool {
    class.is_boot() && (class.name().starts_with(PACKAGE) || class.name().starts_with(SUPPORT))
}

/// Whether a program's method calls the API.
pub fn is_called_by(body: &Body) -> bool {
    let names_it = |index| body.method.revision.file().pool.method(index).is_ok_and(|it| it.class.starts_with(PACKAGE));
    !body.method.holder.is_boot()
        && body.code.instructions.iter().any(|it| matches!(it, Instruction::Invoke(invoke) if names_it(invoke.index)))
}

/// The API reaches the VM through other parts of the JDK too.
pub fn is_in_jdk(class: &Class) -> bool {
    class.is_boot()
}

/// Whether a method with this descriptor takes or gives a vector, a mask, a shuffle or a species.
pub fn is_named_in(descriptor: &str) -> bool {
    descriptor.contains(PACKAGE)
}
