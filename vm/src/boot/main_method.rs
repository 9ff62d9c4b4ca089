//! Calls the `main` that the class library's `LauncherHelper` has found.

use crate::base::{MainReport, release};
use crate::model::{ClassRef, lookup_method};
use crate::object::{Local, Value};
use crate::runtime::{CallJava, Throw};
use crate::thread::{Result, Thread};

struct Form {
    is_static: bool,
    takes_arguments: bool,
}

fn form_of_main(thread: &Thread, helper: ClassRef) -> Result<Form> {
    let read = |name| Ok(thread.get_static(thread.non_null(helper.declared_field(name))?).bits());
    Ok(match release().main_report {
        MainReport::None => Form { is_static: true, takes_arguments: true },
        MainReport::Bits => {
            let bits = read("mainType")?;
            Form { is_static: bits & 2 == 0, takes_arguments: bits & 1 == 0 }
        }
        MainReport::Booleans => {
            Form { is_static: read("isStaticMain")? != 0, takes_arguments: read("noArgMain")? == 0 }
        }
    })
}

pub fn call(thread: &Thread, helper: ClassRef, class: ClassRef, arguments: Local) -> Result<()> {
    let form = form_of_main(thread, helper)?;
    let descriptor = if form.takes_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    let mut values = Vec::from_iter(form.takes_arguments.then(|| Value::from(arguments)));
    if form.is_static {
        return thread.call_static(class, "main", descriptor, &values).map(drop);
    }
    values.insert(0, thread.construct(class, "()V", &[])?.into());
    let method = thread.non_null(lookup_method(class, "main", descriptor))?;
    thread.call_selected(method, &values).map(drop)
}
