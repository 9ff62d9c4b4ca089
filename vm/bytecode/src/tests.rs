use lanner_classfile::{Attributes, Code, ExceptionEntry, Pool};

use super::*;

fn analyze(bytes: &[u8], handlers: &[(u16, u16, u16)], arguments: &[Kind]) -> Result<(Bytecode, Analysis), BadCode> {
    let exception_table =
        handlers.iter().map(|&(start, end, handler)| ExceptionEntry { start, end, handler, catch_type: 0 }).collect();
    let code =
        Code { max_stack: 4, max_locals: 3, bytecode: bytes, exception_table, attributes: Attributes::default() };
    let code = Bytecode::decode(&code, &Pool::default())?;
    let analysis = Analysis::new(&code, arguments)?;
    Ok((code, analysis))
}

#[test]
fn a_loop_has_a_header_and_keeps_its_counter_live() {
    // while (--a != 0); return;
    let (code, analysis) = analyze(&[132, 0, 255, 26, 154, 255, 252, 177], &[], &[Kind::Int, Kind::Ref]).unwrap();
    assert!(analysis.blocks.order.loop_headers.contains(0));
    assert_eq!(analysis.shape_at(&code, 0).locals, [Some(Kind::Int), None, None]);
}

#[test]
fn a_local_read_only_by_a_handler_is_live_where_something_throws() {
    // try { return a.length; } catch (any) { return b; }
    let (code, analysis) = analyze(&[42, 190, 172, 27, 172], &[(0, 3, 3)], &[Kind::Ref, Kind::Int]).unwrap();
    assert!(analysis.live_locals_at(&code, 1).contains(1));
    assert!(!analysis.live_locals_at(&code, 2).contains(1));
}

#[test]
fn a_return_that_holds_a_monitor_is_unbalanced() {
    let balanced = |bytes| analyze(bytes, &[], &[Kind::Ref]).unwrap().1.has_balanced_monitors();
    assert!(balanced(&[42, 194, 42, 195, 177]));
    assert!(!balanced(&[42, 194, 177]));
}

#[test]
fn each_subroutine_call_gets_its_own_copy() {
    // jsr S; jsr S; return; S: astore_1; iinc 0 1; ret 1
    let (code, _) = analyze(&[168, 0, 7, 168, 0, 4, 177, 76, 132, 0, 1, 169, 1], &[], &[Kind::Int]).unwrap();
    let path = std::iter::successors(Some(0), |&pc| code.successors(pc).first().copied());
    assert_eq!(path.filter(|&pc| code.at(pc) == Instruction::Increment(0, 1)).count(), 2);
}

#[test]
fn bad_code_is_refused_with_its_fault() {
    let cases: [(&[u8], &str); 5] = [
        (&[87, 177], "Operand stack underflow"),
        (&[0], "Control flow falls through code end"),
        (&[167, 0, 1], "Illegal target of jump or branch"),
        (&[21, 9, 177], "Illegal local variable number"),
        (&[42, 177], "Bad local variable type"),
    ];
    for (bytes, fault) in cases {
        assert_eq!(analyze(bytes, &[], &[]).unwrap_err().why, fault);
    }
}

#[test]
fn dup2_x1_inserts_below_the_third_slot() {
    let mut stack = vec![0, 1, 2, 3];
    duplicate(&mut stack, 2, 1);
    assert_eq!(stack, [0, 2, 3, 1, 2, 3]);
}

#[test]
fn only_access_modes_of_a_var_handle_are_polymorphic() {
    let kind = |name| InvokeKind::polymorphic("java/lang/invoke/VarHandle", name);
    assert_eq!(["get", "setRelease", "getAndAdd", "weakCompareAndSetPlain"].map(kind), [Some(InvokeKind::Handle); 4]);
    assert_eq!(["getClass", "getMethodHandle", "getTypesAndInvokers"].map(kind), [None; 3]);
}

#[test]
fn the_remainder_of_doubles_is_that_of_the_c_library() {
    let sizes = [0.0, 0.5, 1.0, 3.0, 6.0, 7.25, 4e18, 2f64.powi(63), 2f64.powi(64), 1e300, f64::INFINITY, f64::NAN];
    let numbers = || sizes.into_iter().flat_map(|size| [size, -size]);
    for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
        assert_eq!(format!("{:?}", crate::arithmetic::double_remainder(a, b)), format!("{:?}", a % b), "{a} % {b}");
    }
}
