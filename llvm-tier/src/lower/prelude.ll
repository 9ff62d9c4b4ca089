; What every module starts with: the VM's routines, as LLVM's passes may see them.
;
; `docs/llvm-promises.md` gives the reason for each attribute.

; Those with #0 write nothing that Java can read. Their last argument is the frame's homes, which a collection changes.
declare hidden preserve_allcc void @CheckStack(ptr) #0
declare hidden preserve_allcc void @Poll(ptr) #0
declare hidden preserve_allcc noalias nonnull ptr addrspace(1) @New(i32) nounwind
declare hidden preserve_allcc noalias nonnull ptr addrspace(1) @NewArray(i32, i32, ptr) #0
declare hidden preserve_allcc noalias nonnull ptr addrspace(1) @NewMultiArray(i32, i32, ptr) nounwind
declare hidden preserve_allcc nonnull ptr addrspace(1) @Clone(ptr addrspace(1)) nounwind
declare hidden preserve_allcc void @RegisterFinalizer(ptr addrspace(1)) #1
declare hidden preserve_allcc ptr addrspace(1) @Refill(i64) #1 "gc-leaf-function"
declare hidden preserve_allcc nonnull ptr addrspace(1) @MakeFault(i32, i32, i32) #1
declare hidden preserve_allcc void @Initialize(i32) #1
declare hidden preserve_allcc void @Lock(ptr addrspace(1)) #1
declare hidden preserve_allcc i32 @Unlock(ptr addrspace(1), i32) #1 "gc-leaf-function"
declare hidden preserve_allcc void @UnlockTop() #1 "gc-leaf-function"
declare hidden preserve_allcc void @Relock(ptr addrspace(1), i32) #1 "gc-leaf-function"
declare hidden preserve_allcc void @Throw(ptr addrspace(1)) nounwind noreturn
declare hidden i32 @Select(i32, i32) nounwind "gc-leaf-function" memory(inaccessiblemem: read)
declare hidden ptr addrspace(1) @CloneInBuffer(ptr addrspace(1)) nounwind "gc-leaf-function"
declare hidden void @CopyReferences(ptr addrspace(1), ptr addrspace(1), i64) #2
declare hidden void @CopyNumbers(ptr addrspace(1) readonly captures(none), ptr addrspace(1) writeonly captures(none), i64) #4

; Each call of these has the type of its C function.
declare hidden preserve_nonecc void @CallC() nounwind
declare hidden void @CallCritical(ptr nest, ...) nounwind "gc-leaf-function"

; A kernel takes its attributes from one of these.
declare void @kernel.pure() nounwind willreturn "gc-leaf-function" memory(none)
declare void @kernel.reads() nounwind "gc-leaf-function" memory(read, inaccessiblemem: readwrite)
declare void @kernel.writes() nounwind "gc-leaf-function" memory(read, argmem: readwrite, inaccessiblemem: readwrite)
declare void @kernel.writes_all() nounwind "gc-leaf-function"

; So does each function that accesses a narrow reference. The second argument is the reference to store.
declare void @slot.reads(ptr captures(none)) alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: read)
declare void @slot.writes(ptr captures(none), ptr readnone) alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: write, inaccessiblemem: readwrite)
declare void @slot.orders(ptr captures(none), ptr) alwaysinline nounwind willreturn "gc-leaf-function"

declare void @llvm.experimental.deoptimize.isVoid(...)

@cards = external hidden global [0 x i8]

attributes #0 = { cold nounwind memory(read, argmem: readwrite, inaccessiblemem: readwrite) }
attributes #1 = { cold nounwind }
attributes #2 = { nounwind "gc-leaf-function" memory(argmem: readwrite, inaccessiblemem: readwrite) }
attributes #3 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(inaccessiblemem: readwrite) }
attributes #4 = { nounwind willreturn "gc-leaf-function" memory(argmem: readwrite) }
