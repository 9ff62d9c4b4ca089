//! Carries the counts of a program's methods from each run to the next, in one file that the last to exit replaces.
//!
//! They only guide `lanner_policy::carrying`, so no result depends on them.

use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lanner_policy::carrying::{Credit, Past, Promotion, Seen};
use lanner_policy::{Counts, Level, Traits};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::base::{CacheFolder, FileKind, flags, is_output_stable, jdk, launch};
use crate::model::{Body, ClassRef, try_known};
use crate::object::NoCollection;
use crate::tiering::methods::{policy, record_of};

/// A program that generates other classes in each run would otherwise fill the file.
const MOST_METHODS: usize = 50_000;

/// The key of a class, and the position of a method in it.
type Key = (u64, u16);

pub struct Carried {
    folder: &'static CacheFolder,
    name: String,
    pasts: FxHashMap<Key, Past>,
    pub credit: Credit,
    /// Why there are none, if there is a reason.
    pub fault: Option<String>,
    pub head_starts: AtomicUsize,
    pub promotions: AtomicUsize,
}

pub fn exit_limit() -> Duration {
    Duration::from_millis(flags().jit_cache.exit_millis.into())
}

fn key_of(body: &Body) -> Option<Key> {
    let class = body.method.holder;
    Some((class.key.get()?.digest(), class.methods().element_offset(&body.method)? as u16))
}

fn read(folder: &CacheFolder, name: &str) -> io::Result<(Credit, Vec<(Key, Past)>)> {
    let mut bytes = Vec::new();
    folder.open_file(name)?.0.read_to_end(&mut bytes)?;
    let content = bytes.split_last_chunk().filter(|(content, sum)| xxh3_64(content).to_le_bytes() == **sum);
    content.and_then(|(content, _)| postcard::from_bytes(content).ok()).ok_or_else(|| io::Error::other("it is damaged"))
}

impl Carried {
    /// `None` if the flags want none. The file's name tells builds apart, so its format may change freely.
    pub fn open(folder: &'static CacheFolder) -> Option<Carried> {
        if !flags().jit_cache.carries_counts || is_output_stable() || !flags().tiering.use_interpreter {
            return None;
        }
        let mut variant = Xxh3Default::new();
        (buildid::build_id(), &jdk().version).hash(&mut variant);
        let name = FileKind::Counts.name(launch().program_key(), variant.finish().into());
        let ((credit, pasts), fault) = match read(folder, &name) {
            Ok(content) => (content, None),
            Err(fault) => {
                let fault = (fault.kind() != io::ErrorKind::NotFound).then(|| fault.to_string());
                ((Credit(exit_limit()), Vec::new()), fault)
            }
        };
        let (head_starts, promotions) = Default::default();
        Some(Carried { folder, name, pasts: pasts.into_iter().collect(), credit, fault, head_starts, promotions })
    }

    pub fn method_count(&self) -> usize {
        self.pasts.len()
    }

    pub fn has_awaited_promotions(&self) -> bool {
        self.pasts.values().any(|past| past.promotion() == Some(Promotion::Awaited))
    }

    fn past_of(&self, body: &Body) -> Option<Past> {
        self.pasts.get(&key_of(body)?).copied()
    }

    pub fn promoted_scale(&self, body: &Body) -> Option<f64> {
        policy().promoted_scale(self.past_of(body)?)
    }

    pub fn is_awaited(&self, body: &Body) -> bool {
        self.past_of(body).is_some_and(|past| past.promotion() == Some(Promotion::Awaited))
    }

    /// Where threads wait for their compiles, the thresholds alone decide.
    pub fn is_lukewarm(&self, body: &Body, counts: Counts, traits: Traits) -> bool {
        let is_lukewarm = |past| policy().is_lukewarm(past, counts.since(policy().head_start(past, traits)), traits);
        flags().tiering.background_compilation && self.past_of(body).is_some_and(is_lukewarm)
    }

    /// Where threads wait for their compiles, an early one would only hold the thread up.
    fn head_start(&self, body: &Body, past: Past) -> Counts {
        let is_wanted = flags().tiering.background_compilation || past.has_been_promoted();
        if is_wanted && past.is_warm() {
            policy().head_start(past, record_of(body).history.traits)
        } else {
            Counts::default()
        }
    }

    /// Before the method's first call.
    pub fn apply_to(&self, body: &Body) {
        let Some(past) = self.past_of(body) else { return };
        if past.promotion() == Some(Promotion::Awaited) {
            body.start_profile();
        }
        self.promotions.fetch_add(past.promotion().is_some().into(), Relaxed);
        let start = self.head_start(body, past);
        if start != Counts::default() {
            body.method.counters.raise_to(start);
            self.head_starts.fetch_add(1, Relaxed);
        }
    }

    fn seen(&self, body: &Body, past: Option<Past>) -> Seen {
        let (inherited, is_optimized) = body.record.lock().as_ref().map_or_else(Default::default, |record| {
            (record.history.restart, record.code.iter().any(|code| code.level == Level::Optimized))
        });
        let start = past.map(|past| self.head_start(body, past)).unwrap_or_default();
        let counts = body.total_counts().since(inherited).since(start);
        Seen { counts, is_optimized, is_boot: body.method.holder.is_boot() }
    }

    /// At the end of a run that took this long.
    pub fn save(&self, _: &NoCollection, run: Duration, mut credit: Credit) -> io::Result<usize> {
        let mut unseen = self.pasts.clone();
        let classes = try_known().map(|known| known.object.with_all_subclasses()).unwrap_or_default();
        let bodies =
            classes.into_iter().flat_map(|class: ClassRef| class.declared_methods()).filter_map(|it| it.body());
        let mut pasts = Vec::new();
        for (key, body) in bodies.filter_map(|body| Some((key_of(&body)?, body))) {
            let past = unseen.remove(&key);
            let seen = Some(self.seen(&body, past)).filter(|seen| seen.is_worth_carrying());
            let past = past.or(seen.map(|_| Past::default()));
            pasts.extend(past.and_then(|past| past.after(seen)).map(|past| (key, past)));
        }
        pasts.extend(unseen.into_iter().filter_map(|(key, past)| Some((key, past.after(None)?))));
        pasts.truncate(MOST_METHODS);
        policy().promote(&mut Vec::from_iter(pasts.iter_mut().map(|(_, past)| past)), run, &mut credit);
        let mut bytes = postcard::to_stdvec(&(credit, &pasts)).map_err(io::Error::other)?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        self.folder.replace(&self.name, &bytes)?;
        Ok(pasts.len())
    }
}
