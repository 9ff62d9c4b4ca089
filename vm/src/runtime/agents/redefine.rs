//! `redefineClasses` and `retransformClasses`: makes and checks the new revisions. Either all take effect or none does.

use lanner_classfile::ClassFile;
use parking_lot::{Condvar, Mutex};

use super::transform::{Occasion, Subject, let_read_agents, transform};
use crate::base::{Global, Pin, flags};
use crate::model::{ClassRef, Exception, RevisionRef, known};
use crate::runtime::classes::define::{check_format, throw_format_error};
use crate::runtime::classes::initialize::Initialize;
use crate::runtime::classes::package_access::protection_domain;
use crate::runtime::classes::{unload, verify};
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::objects;
use crate::thread::{Result, Thread};

/// The classes that threads are redefining, each with its thread's address.
static UNDERWAY: Mutex<Vec<(u32, usize)>> = Mutex::new(Vec::new());
static ONE_HAS_ENDED: Condvar = Condvar::new();

pub struct Request {
    /// The caller keeps it loaded.
    pub class: ClassRef,
    /// `None` asks for a retransformation.
    pub bytes: Option<Vec<u8>>,
}

struct Change {
    revision: RevisionRef,
    /// What a later retransformation is to start from, if not from this revision.
    retransformed_from: Option<Vec<u8>>,
    _loaded: Pin,
}

pub fn is_modifiable(class: ClassRef) -> bool {
    !class.is_array() && !class.is_primitive() && !class.is_hidden
}

/// `install` makes the revisions take effect.
pub fn redefine(thread: &Thread, requests: Vec<Request>, install: impl FnOnce(&[RevisionRef])) -> Result<()> {
    let classes: Vec<_> = requests.iter().map(|request| request.class).collect();
    if !classes.iter().all(|&class| is_modifiable(class)) {
        return Err(thread.throw_named("java/lang/instrument/UnmodifiableClassException", None));
    }
    in_turn(thread, &classes, || {
        let changes = requests.into_iter().map(|request| prepare(thread, request)).collect::<Result<Vec<_>>>()?;
        let revisions: Vec<_> = changes.iter().map(|change| change.revision).collect();
        if revisions.iter().any(|&revision| revision.class.revision.load() != revision) {
            install(&revisions);
        }
        changes.into_iter().for_each(|change| settle(thread, change));
        Ok(())
    })
}

fn settle(thread: &Thread, Change { revision, retransformed_from, _loaded }: Change) {
    let (class, anchor) = (revision.class, revision.anchor().and_then(|root| thread.global(root)));
    class.amend(|amendments| {
        amendments.retransformed_from = retransformed_from;
        let root = amendments.anchor.get_or_insert_with(|| Global::for_arena(class.arena()));
        anchor.map_or_else(|| root.clear(), |anchor| anchor.store_in(root));
    });
    outdate_reflection(thread, class);
}

/// Otherwise a thread could install what it has made before a transformer was added, after another's later result.
fn in_turn<T>(thread: &Thread, classes: &[ClassRef], work: impl FnOnce() -> T) -> T {
    let own = std::ptr::from_ref(thread) as usize;
    let claims: Vec<_> = classes.iter().map(|class| (class.address(), own)).collect();
    let is_in_the_way = |&(class, owner): &(u32, usize)| owner != own && claims.contains(&(class, own));
    thread.blocking(|| {
        let mut underway = UNDERWAY.lock();
        ONE_HAS_ENDED.wait_while(&mut underway, |underway| underway.iter().any(is_in_the_way));
        underway.extend(&claims);
    });
    let result = work();
    let mut underway = UNDERWAY.lock();
    for claim in &claims {
        let position = underway.iter().position(|other| other == claim);
        underway.swap_remove(position.expect("only its owner ends a claim"));
    }
    ONE_HAS_ENDED.notify_all();
    result
}

fn prepare(thread: &Thread, Request { class, bytes }: Request) -> Result<Change> {
    class.link(thread)?;
    let_read_agents(thread, class)?;
    let (occasion, given) = match bytes {
        Some(bytes) => (Occasion::Redefinition(class), bytes),
        None => {
            let earlier = class.amend(|amendments| amendments.retransformed_from.clone());
            (Occasion::Retransformation(class), earlier.unwrap_or_else(|| class.revision.load().bytes().to_vec()))
        }
    };
    let domain = protection_domain(thread, class);
    let subject = Subject { loader: class.loader, name: Some(class.name()), domain: domain.as_ref(), occasion };
    let transformed = transform(thread, &subject, &given);
    let bytes = transformed.bytes.unwrap_or(given);
    check_file(thread, class, &bytes)?;
    unload::make_room(thread)?;
    let (revision, _loaded) =
        class.revision_for(bytes).map_err(|error| throw_format_error(thread, error, Some(class.name())))?;
    make_anchor(thread, revision)?;
    if revision != class.revision.load() {
        verify::verify(thread, revision)?;
    }
    Ok(Change { revision, retransformed_from: transformed.before_retransformers, _loaded })
}

/// The collector follows the address in a `ResolvedMethodName` to its arena. No program sees this one.
fn make_anchor(thread: &Thread, revision: RevisionRef) -> Result<()> {
    if let Some(root) = revision.anchor().filter(|root| root.is_null()) {
        unload::keep_loaded(thread, revision.class, revision.arena());
        let anchor = objects::new_object(thread, known().resolved_method_name)?;
        anchor.set(known().resolved_target, revision.address() as i32);
        anchor.store_in(root);
    }
    Ok(())
}

fn check_file(thread: &Thread, class: ClassRef, bytes: &[u8]) -> Result<()> {
    let refuse = |error| throw_format_error(thread, error, Some(class.name()));
    let file = ClassFile::parse(bytes).map_err(refuse)?;
    check_format(&file, class.loader).map_err(refuse)?;
    if file.pool.class_name(file.this_class).map_err(refuse)? != class.name() {
        return Err(thread.throw(Exception::NoClassDefFound, "class names don't match"));
    }
    let may_add_and_delete = flags().runtime.allow_redefinition_to_add_delete_methods;
    class.revision.load().file().forbidden_change(&file, may_add_and_delete).map_or(Ok(()), |change| {
        let message = format!("class redefinition failed: attempted to {change}");
        Err(thread.throw(Exception::UnsupportedOperation, message))
    })
}

/// The class library keeps members and annotations, inherited ones too, for as long as this count stays the same.
fn outdate_reflection(thread: &Thread, class: ClassRef) {
    let count = known().class_redefined_count;
    for mirror in class.with_all_subclasses().into_iter().map(|class| thread.mirror(class)) {
        mirror.set(count, mirror.get::<i32>(count).wrapping_add(1));
    }
}
