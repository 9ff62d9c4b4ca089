//! A thread's part in a burst of a study: which of its interpreted frames count, and in which contexts.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use lanner_bytecode::Pc;
use parking_lot::Mutex;

use super::stack::frame::{Frame, Role};
use crate::model::MethodRef;
use crate::model::study::{Context, Study};

/// Interpreted frames are larger than compiled ones, and a deep recursion must not overflow the stack by them.
const MOST_FRAMES: usize = 256;

#[derive(Default)]
pub struct Burst {
    is_on: Cell<bool>,
    /// It is to count the frames of the deoptimization that is under way.
    follows_trap: Cell<bool>,
    study: RefCell<Option<Arc<Mutex<Study>>>>,
    /// Outermost first. A frame that has ended is dropped when one below it next counts.
    frames: RefCell<Vec<Studied>>,
}

struct Studied {
    address: usize,
    method: MethodRef,
    context: Context,
}

fn address_of(frame: &Frame) -> usize {
    std::ptr::from_ref(frame) as usize
}

impl Burst {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on.get()
    }

    /// The next frame is one of the study's own method.
    pub fn join(&self, study: Arc<Mutex<Study>>) {
        if self.study.replace(Some(study.clone())).is_none_or(|earlier| !Arc::ptr_eq(&earlier, &study)) {
            self.frames.borrow_mut().clear();
        }
        self.is_on.set(true);
    }

    /// The same for frames that `add_deoptimized` is about to be shown.
    pub fn join_at_trap(&self, study: Arc<Mutex<Study>>) {
        self.join(study);
        self.follows_trap.set(true);
    }

    /// For the top `count` frames, which a deoptimization has just pushed.
    #[cold]
    pub fn add_deoptimized(&self, top: Option<&Frame>, count: usize) {
        if !self.follows_trap.take() {
            return;
        }
        let frames: Vec<&Frame> = std::iter::successors(top, |frame| frame.caller).take(count).collect();
        let mut caller: Option<&Frame> = None;
        for frame in frames.into_iter().rev() {
            let Role::Interpreted(body) = frame.role else { return };
            let context = caller.map_or(Some(Context::ROOT), |it| self.follow_call(it, it.pc.get(), body.method));
            let Some(context) = context else { return };
            self.add_frame(frame, body.method, context);
            caller = Some(frame);
        }
    }

    pub fn add_frame(&self, frame: &Frame, method: MethodRef, context: Context) {
        let (mut frames, address) = (self.frames.borrow_mut(), address_of(frame));
        while frames.pop_if(|it| it.address >= address).is_some() {}
        frames.push(Studied { address, method, context });
    }

    /// Runs `count` if the top frame is studied.
    #[cold]
    pub fn with_context<T>(&self, top: &Frame, count: impl FnOnce(&mut Study, Context) -> T) -> Option<T> {
        let (mut frames, study) = (self.frames.borrow_mut(), self.study.borrow());
        while frames.pop_if(|it| it.address > address_of(top)).is_some() {}
        if let (Some(last), Some(study)) = (frames.last(), &*study)
            && let mut study = study.lock()
            && study.is_in_burst()
        {
            let is_same_method = matches!(top.role, Role::Interpreted(body) if body.method == last.method);
            return (last.address == address_of(top) && is_same_method).then(|| count(&mut study, last.context));
        }
        drop(study);
        self.study.take();
        self.is_on.set(false);
        frames.clear();
        None
    }

    /// The context of a call that the top frame makes, if that is to be interpreted for the study.
    pub fn follow_call(&self, top: &Frame, pc: Pc, callee: MethodRef) -> Option<Context> {
        let context = self.with_context(top, |study, caller| study.follow_call(caller, pc, callee))??;
        (self.frames.borrow().len() < MOST_FRAMES).then_some(context)
    }
}
