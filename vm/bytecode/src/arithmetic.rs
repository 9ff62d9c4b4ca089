//! Java's arithmetic on slot bits: what the interpreter computes and what the compilers fold.
//!
//! An int or float occupies the low 32 bits of a slot, and the high ones mean nothing.

use std::cmp::Ordering;

use crate::{BinaryOp, Kind, Type};

macro_rules! integer {
    ($op:expr, $signed:ty, $unsigned:ty, $left:expr, $right:expr) => {{
        let (a, b) = ($left as $signed, $right as $signed);
        (match $op {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::Div | BinaryOp::Rem if b == 0 => return None,
            BinaryOp::Div => a.wrapping_div(b),
            BinaryOp::Rem => a.wrapping_rem(b),
            BinaryOp::Shl => a.wrapping_shl(b as u32),
            BinaryOp::Shr => a.wrapping_shr(b as u32),
            BinaryOp::Ushr => (a as $unsigned).wrapping_shr(b as u32) as $signed,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
        }) as u64
    }};
}

macro_rules! floating {
    ($op:expr, $a:expr, $b:expr, $remainder:ident) => {
        u64::from(
            match $op {
                BinaryOp::Add => $a + $b,
                BinaryOp::Sub => $a - $b,
                BinaryOp::Mul => $a * $b,
                BinaryOp::Div => $a / $b,
                _ => $remainder($a, $b),
            }
            .to_bits(),
        )
    };
}

/// `drem`. The C library's goes bit by bit, so a division is tried first.
pub extern "C" fn double_remainder(a: f64, b: f64) -> f64 {
    let (dividend, divisor) = (a.abs(), b.abs());
    let quotient = (dividend / divisor) as i64 as f64;
    // If the rest is in this range, the quotient was the right one, and the one rounding has changed nothing.
    let rest = (-quotient).mul_add(divisor, dividend);
    if (0.0..divisor).contains(&rest) { rest.copysign(a) } else { a % b }
}

/// `frem`. A remainder is exact, so it is the same in either width.
pub extern "C" fn float_remainder(a: f32, b: f32) -> f32 {
    double_remainder(a.into(), b.into()) as f32
}

#[inline(always)]
fn float(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// `None` for an integer division by zero.
#[inline(always)]
pub fn binary(kind: Kind, op: BinaryOp, left: u64, right: u64) -> Option<u64> {
    Some(match kind {
        Kind::Int => integer!(op, i32, u32, left, right),
        Kind::Long | Kind::Ref => integer!(op, i64, u64, left, right),
        Kind::Float => floating!(op, float(left), float(right), float_remainder),
        Kind::Double => floating!(op, f64::from_bits(left), f64::from_bits(right), double_remainder),
    })
}

#[inline(always)]
pub fn negate(kind: Kind, value: u64) -> u64 {
    match kind {
        Kind::Float => value ^ 1 << 31,
        Kind::Double => value ^ 1 << 63,
        _ => value.wrapping_neg(),
    }
}

/// Rust's `as` saturates and rounds as Java does.
#[inline(always)]
pub fn convert(from: Kind, to: Type, value: u64) -> u64 {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                Type::Long => $value as i64 as u64,
                Type::Float => ($value as f32).to_bits().into(),
                Type::Double => ($value as f64).to_bits(),
                _ => to.narrow($value as i32 as u64),
            }
        };
    }
    match from {
        Kind::Int => cast!(value as i32),
        Kind::Long | Kind::Ref => cast!(value as i64),
        Kind::Float => cast!(float(value)),
        Kind::Double => cast!(f64::from_bits(value)),
    }
}

/// `None` if either operand is NaN.
#[inline(always)]
pub fn compare(kind: Kind, left: u64, right: u64) -> Option<Ordering> {
    match kind {
        Kind::Int => Some((left as i32).cmp(&(right as i32))),
        Kind::Long | Kind::Ref => Some((left as i64).cmp(&(right as i64))),
        Kind::Float => float(left).partial_cmp(&float(right)),
        Kind::Double => f64::from_bits(left).partial_cmp(&f64::from_bits(right)),
    }
}
