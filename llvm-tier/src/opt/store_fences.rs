//! Drops the fence of a volatile store where a locked instruction follows anyway.
//!
//! On x86 a volatile store differs from a release only in that later volatile loads wait for it, and any locked
//! instruction sees to that. So does a deoptimization.

use lanner_bytecode::BitSet;

use crate::ssa::{Effects, End, Fence, Flow, Graph, Op, Order};

/// What an instruction is to an earlier volatile store.
enum Role {
    Fences,
    /// It does so on its fast path, and the lowering has to add a fence to its slow one.
    UsuallyFences,
    /// It may run a volatile load.
    NeedsFence,
    Neither,
}

fn role(op: Op) -> Role {
    use Op::*;
    match op {
        StoreField(_, Order::Volatile) | StoreRaw { order: Order::Volatile, .. } => Role::Fences,
        CompareAndExchange | AtomicAdd | AtomicSwap | Fence(self::Fence::Full) => Role::Fences,
        Lock | Unlock(_) | UnlockTop => Role::UsuallyFences,
        StoreField(..) | StoreRaw { .. } => Role::Neither,
        _ if op.is_safepoint() || op.effects() == Effects::Barrier => Role::NeedsFence,
        _ => Role::Neither,
    }
}

pub fn drop_needless(graph: &mut Graph) {
    // The blocks from whose start every path meets a fence before it needs one, and those where that may be a monitor's.
    let (mut fenced, mut by_monitor) = (BitSet::default(), BitSet::default());
    for block in Flow::new(graph).order.into_iter().rev() {
        let next: Vec<usize> = graph[block].end.successors().into_iter().map(|it| it.index()).collect();
        let returns = matches!(graph[block].end, End::Return(_));
        let mut is_fenced = !returns && next.iter().all(|&it| fenced.contains(it));
        let mut relies_on_monitor = next.iter().any(|&it| by_monitor.contains(it));
        for value in graph[block].body.clone().into_iter().rev() {
            let role = role(graph[value].op);
            if let Op::StoreField(_, order @ Order::Volatile) | Op::StoreRaw { order: order @ Order::Volatile, .. } =
                &mut graph[value].op
                && is_fenced
            {
                *order = Order::Release;
                graph.has_fencing_monitors |= relies_on_monitor;
            }
            (is_fenced, relies_on_monitor) = match role {
                Role::Fences => (true, false),
                Role::UsuallyFences => (true, true),
                Role::NeedsFence => (false, false),
                Role::Neither => (is_fenced, relies_on_monitor),
            };
        }
        if is_fenced {
            fenced.insert(block.index());
        }
        if relies_on_monitor {
            by_monitor.insert(block.index());
        }
    }
}
