//! The sites of installed code, kept small: they would otherwise take several times the memory of the code itself.
//!
//! Most of the quick tier's are a few numbers, and are never asked for, so each becomes a `Site` only when it is. Those of
//! level 4 share their lists of values, since the callers' frames are alike at each site of an inlined method.

use std::sync::Arc;

use lanner_bytecode::Pc;
use once_cell::race::OnceBox;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compiled::{Continuation, OnException, Roots, Scope, Site};
use crate::model::MethodRef;

#[derive(Default)]
pub struct Sites {
    /// Each entry's index by its return offset. Every step of a stack walk asks.
    indices: FxHashMap<u32, u32>,
    entries: Box<[Entry]>,
    common: Option<Common>,
}

/// What all of a method's brief sites have alike.
#[derive(Clone, Copy, PartialEq)]
struct Common {
    method: MethodRef,
    base: i32,
}

/// Until it has a `whole`, it is a brief site, and the rest describes it.
#[derive(Default)]
struct Entry {
    whole: OnceBox<Site>,
    pc: Pc,
    locks: u16,
    depth: u16,
}

/// `None` unless the site can be kept brief.
fn common_part(site: &Site) -> Option<Common> {
    let (&Roots::Slots { base }, [scope]) = (&site.roots, &*site.scopes) else { return None };
    let is_usual = (site.continuation, site.on_exception) == (Continuation::Reexecute, OnException::Dispatch);
    (is_usual && scope.values.is_empty() && site.removed.is_none()).then_some(Common { method: scope.method, base })
}

impl Sites {
    pub fn new(sites: Vec<Site>) -> Sites {
        let (indices, common) =
            (sites.iter().map(|it| it.return_offset).zip(0..).collect(), sites.iter().find_map(common_part));
        let mut lists = FxHashSet::default();
        let mut entries = Vec::with_capacity(sites.len());
        for mut site in sites {
            if common.is_some() && common_part(&site) == common {
                let Scope { pc, locks, depth, .. } = site.scopes[0];
                entries.push(Entry { whole: OnceBox::new(), pc, locks, depth });
                continue;
            }
            for scope in &mut site.scopes {
                scope.values = lists.get(&scope.values).unwrap_or(&scope.values).clone();
                lists.insert(Arc::clone(&scope.values));
            }
            entries.push(Entry { whole: OnceBox::with_value(Box::new(site)), ..Entry::default() });
        }
        Sites { indices, entries: entries.into(), common }
    }

    /// The bytes that `new` would keep.
    pub fn size_for(sites: &[Site]) -> usize {
        let mut lists = FxHashSet::default();
        let of_whole = |site| {
            let Site { roots, scopes, .. }: &Site = site;
            let roots = if let Roots::Pairs(pairs) = roots { size_of_val(&**pairs) } else { 0 };
            let new_lists = scopes.iter().map(|scope| &*scope.values).filter(|&values| lists.insert(values));
            size_of::<Site>() + size_of_val(&**scopes) + roots + new_lists.map(size_of_val).sum::<usize>()
        };
        let whole: usize = sites.iter().filter(|site| common_part(site).is_none()).map(of_whole).sum();
        whole + sites.len() * (size_of::<Entry>() + 3 * size_of::<u32>())
    }

    #[inline]
    pub fn at(&self, return_offset: u32) -> Option<&Site> {
        let entry = &self.entries[*self.indices.get(&return_offset)? as usize];
        entry.whole.get().or_else(|| Some(entry.expand(self.common?, return_offset)))
    }
}

impl Entry {
    #[cold]
    fn expand(&self, Common { method, base }: Common, return_offset: u32) -> &Site {
        self.whole.get_or_init(|| {
            let scope = Scope { method, pc: self.pc, locks: self.locks, depth: self.depth, values: Arc::default() };
            Box::new(Site {
                return_offset,
                scopes: Box::new([scope]),
                continuation: Continuation::Reexecute,
                on_exception: OnException::Dispatch,
                roots: Roots::Slots { base },
                removed: None,
            })
        })
    }
}
