//! Each check passes a right sample, and fails one that differs from it by the fault.

use inkwell::context::Context;
use lanner_vm::compiler::StackSlot::FromRsp;

use super::homes::{Content, SiteHomes};
use crate::ir_text::parse_ir;

/// In `body`, `ref` is a reference's type, `POLL(id, roots)` a statepoint, and `RELOCATE` the intrinsic.
fn fault(body: &str, sites: &[SiteHomes]) -> String {
    let line = |line: &str| match line.split_once("POLL(") {
        Some((result, rest)) => {
            let (id, roots) = rest.trim_end_matches(')').split_once(", ").unwrap_or((rest.trim_end_matches(')'), ""));
            format!(
                "{result}call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 {id}, i32 0, \
                 ptr elementtype(void ()) @Poll, i32 0, i32 0, i32 0, i32 0) [ \"gc-live\"({roots}) ]\n"
            )
        }
        None => line.replace("RELOCATE", "call ref @llvm.experimental.gc.relocate.p1") + "\n",
    };
    let text = format!(
        "declare void @Poll()
        @constant = external global ptr
        define void @compiled(ref %x, i1 %again) gc \"statepoint-example\" {{
        entry:
          %homes = alloca [2 x i64]
          {}
          ret void
        }}",
        body.lines().map(line).collect::<String>()
    );
    let (context, text) = (Context::create(), text.replace("ref ", "ptr addrspace(1) "));
    let module = parse_ir(&context, &text);
    super::check_ir(&module.unwrap(), sites).err().map(|bailout| bailout.0).unwrap_or_default()
}

fn no_homes() -> [SiteHomes; 1] {
    Default::default()
}

#[test]
fn a_reference_is_used_only_as_it_was_last_relocated() {
    let using = |value: &str| {
        let body = format!(
            "br label %loop
            loop:
              %current = phi ref [ %x, %entry ], [ {value}, %loop ]
              %poll = POLL(0, ref %current)
              %moved = RELOCATE(token %poll, i32 0, i32 0)
              br i1 %again, label %loop, label %done
            done:"
        );
        fault(&body, &no_homes())
    };
    assert_eq!(using("%moved"), "");
    assert!(using("%current").contains("has not relocated it"));
    assert!(using("%x").contains("has not relocated it"));
    assert!(using("poison").contains("an undefined reference"));
}

#[test]
fn a_card_is_not_computed_above_a_statepoint() {
    let card = "%address = ptrtoint ref %x to i64\n%card = lshr i64 %address, 9";
    let mark = "%slot = inttoptr i64 %card to ptr\nstore i8 1, ptr %slot";
    assert_eq!(fault(&format!("{card}\n{mark}\nPOLL(0)"), &no_homes()), "");
    assert!(fault(&format!("{card}\nPOLL(0)\n{mark}"), &no_homes()).contains("has not relocated it"));
}

#[test]
fn what_an_atomic_access_finds_may_cross_a_statepoint_unless_it_is_decoded() {
    let decode = |narrow: &str, name: &str| {
        format!("{name}.wide = zext i32 {narrow} to i64\n{name} = inttoptr i64 {name}.wide to ptr addrspace(1)")
    };
    let holder = format!("%narrow = load i32, ptr @constant\n{}", decode("%narrow", "%holder"));
    let exchange = "%pair = cmpxchg ref %holder, i32 0, i32 1 seq_cst seq_cst";
    for (access, rest) in [
        ("%found = atomicrmw xchg ref %holder, i32 1 seq_cst", ""),
        (exchange, "%found = extractvalue { i32, i1 } %pair, 0"),
    ] {
        let ending_in = |last: &str| fault(&format!("{holder}\n{access}\nPOLL(0)\n{rest}\n{last}"), &no_homes());
        assert_eq!(ending_in("%sum = add i32 %found, 1"), "");
        assert!(ending_in(&decode("%found", "%object")).contains("has not relocated it"));
    }
}

#[test]
fn a_base_is_an_object() {
    let with_base = |index: u32| {
        let poll = "%data = getelementptr i8, ref %x, i64 16\n%poll = POLL(0, ref %x, ref %data)";
        fault(&format!("{poll}\n%moved = RELOCATE(token %poll, i32 {index}, i32 1)"), &no_homes())
    };
    assert_eq!(with_base(0), "");
    assert!(with_base(1).contains("no object for its base"));
}

#[test]
fn a_home_that_a_statepoint_left_out_is_stale() {
    let listed = || SiteHomes { roots: vec![1], ..SiteHomes::default() };
    let in_state = || SiteHomes { state: vec![(1, Content::Reference)], ..SiteHomes::default() };
    let stored = "%home = getelementptr i8, ptr %homes, i64 8\nstore ref %x, ptr %home\nPOLL(0)";
    for (user, later) in [("%y = load ref , ptr %home", listed()), ("POLL(1)", listed())] {
        let (body, mut sites) = (format!("{stored}\n{user}"), [listed(), later]);
        assert_eq!(fault(&body, &sites), "");
        sites[0].roots.clear();
        assert!(fault(&body, &sites).contains("home 1 may hold no current Reference"));
    }
    assert!(fault(stored, &[in_state()]).contains("home 1 may hold no current Reference"));
    assert_eq!(fault(stored, &[SiteHomes { is_exit: true, ..in_state() }]), "");
}

#[test]
fn a_root_is_written_on_every_path() {
    let sites = [SiteHomes { roots: vec![0], ..SiteHomes::default() }];
    let after = |first: &str| {
        let branch = "br i1 %again, label %write, label %join\nwrite:\nstore ref %x, ptr %homes\nbr label %join";
        fault(&format!("{first}\n{branch}\njoin:\nPOLL(0)"), &sites)
    };
    assert_eq!(after("store ref null, ptr %homes"), "");
    assert!(after("store i64 7, ptr %homes").contains("home 0"));
    assert!(after("").contains("home 0"));
}

#[test]
fn a_load_that_picks_between_a_home_and_a_constant_needs_the_home_current_where_it_is_picked() {
    let (store, load) = ("store ref %x, ptr %homes", "%y = load ref , ptr %picked");
    let select = "%picked = select i1 %again, ptr %homes, ptr @constant";
    let check = |lines: &[&str]| fault(&lines.join("\n"), &no_homes());
    assert_eq!(check(&[store, select, load]), "");
    for stale in [[store, "POLL(0)", select, load], [store, select, "POLL(0)", load]] {
        assert!(check(&stale).contains("may be stale"));
    }
    let with_root = [SiteHomes { roots: vec![0], ..SiteHomes::default() }];
    assert_eq!(fault(&[store, select, "POLL(0)", load].join("\n"), &with_root), "");
    assert!(check(&[store, select, "store i64 7, ptr %homes", load]).contains("may be stale"));
    let other_home = "%other = getelementptr i8, ptr %homes, i64 8\nstore i64 7, ptr %other";
    assert_eq!(check(&[store, select, other_home, load]), "");
    assert!(check(&[select, "store ref %x, ptr %picked"]).contains("cannot be followed"));

    let written_on_one_path = |written: &str, unwritten: &str| {
        let phi = format!("%picked = phi ptr [ {written}, %write ], [ {unwritten}, %entry ]");
        check(&["br i1 %again, label %write, label %join\nwrite:", store, "br label %join\njoin:", &phi, load])
    };
    assert_eq!(written_on_one_path("%homes", "@constant"), "");
    assert!(written_on_one_path("@constant", "%homes").contains("may be stale"));
}

#[test]
fn no_access_to_the_heap_is_plain() {
    assert_eq!(fault("store atomic i32 1, ref %x unordered, align 4", &[]), "");
    assert!(fault("store i32 1, ref %x", &[]).contains("plain access"));
    assert!(fault("%field = load i32, ref %x", &[]).contains("plain access"));
}

#[test]
fn each_base_is_relocated_and_each_root_has_one() {
    let check = |pairs: &[(i32, i32)]| {
        super::stack_maps::check(&Vec::from_iter(pairs.iter().map(|&(base, root)| (FromRsp(base), FromRsp(root)))))
    };
    assert_eq!(check(&[(0, 0), (0, 8), (16, 16)]), Ok(()));
    assert!(check(&[(0, 8), (16, 16)]).unwrap_err().contains("not relocated"));
    assert!(check(&[(0, 0), (0, 8), (8, 8)]).unwrap_err().contains("two bases"));
}
