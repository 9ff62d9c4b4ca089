//! `DisableIntrinsic` and its kin: from HotSpot's names for intrinsics to the library's methods.

use std::collections::BTreeSet;

use crate::{FlagError, Flags};

#[derive(Clone, Copy, Debug)]
pub(crate) struct LibraryMethod {
    /// HotSpot's name.
    id: &'static str,
    class: &'static str,
    name: &'static str,
    /// The start of its descriptor. It is empty if any will do.
    parameters: &'static str,
}

fn library_methods() -> Vec<LibraryMethod> {
    let (mut methods, mut class) = (Vec::new(), "");
    let lines = include_str!("intrinsics.txt").lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        let Some(own_name) = word.strip_prefix('_') else {
            class = word;
            continue;
        };
        let (id, method) = word.split_once('=').unwrap_or((word, own_name));
        let (name, parameters) = method.split_at(method.find('(').unwrap_or(method.len()));
        methods.push(LibraryMethod { id, class, name, parameters });
    }
    methods
}

fn names_in(lists: &[String]) -> impl Iterator<Item = &str> {
    lists.iter().flat_map(|list| list.split([',', ' ', '\n'])).filter(|name| !name.is_empty())
}

impl Flags {
    /// Whether no compiler may replace this method of the class library.
    pub fn is_intrinsic_disabled(&self, class: &str, name: &str, descriptor: &str) -> bool {
        let is_it = |it: &LibraryMethod| (it.class, it.name) == (class, name) && descriptor.starts_with(it.parameters);
        self.disabled_intrinsics.iter().any(is_it)
    }

    /// Gathers in `DisableIntrinsic` all that any flag turns off. The key of the JIT cache has that flag.
    pub(crate) fn disable_intrinsics(&mut self) -> Result<(), FlagError> {
        let (controlled, disabled) = (&self.optimizer.control_intrinsic, &self.optimizer.disable_intrinsic);
        let switched_off: Vec<_> = self.intrinsics.switched_off().collect();
        if controlled.is_empty() && disabled.is_empty() && switched_off.is_empty() {
            return Ok(());
        }
        let mut methods = library_methods();
        let known = |flag: &str, id: &str| {
            let unknown = || FlagError::Conflict(format!("Unrecognized intrinsic detected in {flag}: {id}"));
            methods.iter().map(|method| method.id).find(|&it| it == id).ok_or_else(unknown)
        };
        let mut off = BTreeSet::new();
        for word in names_in(controlled) {
            match word.split_at_checked(1) {
                Some(("+", id)) => off.remove(known("ControlIntrinsic", id)?),
                Some(("-", id)) => off.insert(known("ControlIntrinsic", id)?),
                _ => return Err(FlagError::Conflict(format!("ControlIntrinsic needs + or - before {word}"))),
            };
        }
        for id in names_in(disabled) {
            off.insert(known("DisableIntrinsic", id)?);
        }
        let is_switched_off = |it: &&LibraryMethod| switched_off.contains(&it.id) || switched_off.contains(&it.class);
        off.extend(methods.iter().filter(is_switched_off).map(|method| method.id));

        methods.retain(|method| off.contains(method.id));
        self.disabled_intrinsics = methods;
        let list = vec![Vec::from_iter(off).join(",")];
        self.derive("DisableIntrinsic", list, |flags| &mut flags.optimizer.disable_intrinsic);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(options: &str) -> Result<Flags, FlagError> {
        let mut flags = Flags::default();
        options.split(' ').try_for_each(|option| flags.set(option))?;
        flags.finish(2).map(|()| flags)
    }

    #[test]
    fn a_name_stands_for_one_overload() {
        let flags = finished("DisableIntrinsic=_dabs,_floor").unwrap();
        let is_disabled = |name, descriptor| flags.is_intrinsic_disabled("java/lang/Math", name, descriptor);
        assert!(is_disabled("abs", "(D)D") && is_disabled("floor", "(D)D"));
        assert!(!is_disabled("abs", "(I)I") && !is_disabled("ceil", "(D)D"));
    }

    #[test]
    fn all_flags_add_up_in_one() {
        let flags = finished("ControlIntrinsic=-_min,-_max,+_min,+_rint DisableIntrinsic=_rint -UseFMA").unwrap();
        assert_eq!(flags.optimizer.disable_intrinsic, ["_fmaD,_fmaF,_max,_rint"]);
        let fault = finished("DisableIntrinsic=_min,_foo").unwrap_err();
        assert_eq!(fault.to_string(), "Unrecognized intrinsic detected in DisableIntrinsic: _foo");
    }

    #[test]
    fn each_switch_names_only_known_intrinsics() {
        let (mut flags, methods) = (Flags::default(), library_methods());
        for switch in Flags::default().intrinsics.describe() {
            flags.set(&format!("-{}", switch.name)).unwrap();
        }
        for name in flags.intrinsics.switched_off() {
            assert!(methods.iter().any(|method| method.id == name || method.class == name), "{name}");
        }
    }
}
