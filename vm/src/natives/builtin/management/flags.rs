//! The flags of `HotSpotDiagnosticMXBean`.

use lanner_classfile::Type;
use lanner_flags::{Description, Origin};

use crate::model::Exception;
use crate::object::{Local, Value, args};
use crate::observe::options;
use crate::runtime::{CallJava, Initialize, MakeArrays, MakeStrings, Throw, boxing};
use crate::thread::{Result, Thread};

/// The bean checks a new value by the class of the old one.
fn new_value(thread: &Thread, flag: &Description) -> Result<Option<Local>> {
    let text = &flag.value;
    let number = match flag.type_name {
        "bool" => text.parse::<bool>().ok().map(|it| (Type::Boolean, Value::from(it))),
        "double" => text.parse::<f64>().ok().map(|it| (Type::Double, it.into())),
        "ccstr" | "ccstrlist" => None,
        _ => text.parse::<i128>().ok().map(|it| (Type::Long, (it as i64).into())),
    };
    match number {
        Some((ty, value)) => boxing::to_object(thread, Some(ty), value),
        None => thread.new_string(text).map(Some),
    }
}

fn origin_constant(thread: &Thread, origin: Origin) -> Result<Value> {
    let name = match origin {
        Origin::Default => "DEFAULT",
        Origin::CommandLine => "VM_CREATION",
        Origin::Environment => "ENVIRON_VAR",
        Origin::ConfigFile => "CONFIG_FILE",
        Origin::Ergonomic => "ERGONOMIC",
        Origin::Management => "MANAGEMENT",
        Origin::Attach => "ATTACH_ON_DEMAND",
    };
    let class = thread.boot_class("com/sun/management/VMOption$Origin")?;
    class.initialize(thread)?;
    Ok(thread.get_static(thread.non_null(class.declared_field(name))?))
}

fn new_flag(thread: &Thread, flag: &Description, origin: Origin) -> Result<Local> {
    let (name, is_manageable) = (thread.new_string(flag.name)?, options::is_manageable(flag.name));
    thread.construct(
        thread.boot_class("com/sun/management/internal/Flag")?,
        "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
        args![name, new_value(thread, flag)?, is_manageable, is_manageable, origin_constant(thread, origin)?],
    )
}

fn all_flags() -> Vec<(Description, Origin)> {
    let flags = options::current();
    let with_origin = |flag: Description| {
        let origin = flags.origin(flag.name);
        (flag, origin)
    };
    flags.settings().into_iter().map(with_origin).collect()
}

fn set(thread: &Thread, name: &Local, value: impl ToString) -> Result<()> {
    options::set(&name.text(), &value.to_string(), Origin::Management)
        .map_err(|fault| thread.throw(Exception::IllegalArgument, fault))
}

builtins! { flag {
    fn initialize(_) -> () { Ok(()) }
    fn getInternalFlagCount(_) -> i32 { Ok(all_flags().len() as i32) }
    fn getAllFlagNames(thread) -> Local { thread.new_string_array(all_flags().iter().map(|(flag, _)| flag.name)) }

    /// Without names it is all flags. Gives how many it has found.
    fn getFlags(thread, names: Option<Local>, results: Local) -> i32 {
        let mut found = match names {
            Some(names) => names.elements().flatten().filter_map(|name| options::find(&name.text())).collect(),
            None => all_flags(),
        };
        found.truncate(results.len());
        for (index, (flag, origin)) in found.iter().enumerate() {
            results.set_element(index, &new_flag(thread, flag, *origin)?);
        }
        Ok(found.len() as i32)
    }

    fn setBooleanValue(thread, name: Local, value: bool) -> () { set(thread, &name, value) }
    fn setLongValue(thread, name: Local, value: i64) -> () { set(thread, &name, value) }
    fn setDoubleValue(thread, name: Local, value: f64) -> () { set(thread, &name, value) }
    fn setStringValue(thread, name: Local, value: Local) -> () { set(thread, &name, value.text()) }
}}
