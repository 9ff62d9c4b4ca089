; A copy of elements of BITS bits. The whole source is read before anything is written, so the two may overlap.
define internal void @copy_iBITS(ptr addrspace(1) readonly captures(none) %source, ptr addrspace(1) writeonly captures(none) %target, i64 %count) #21 {
start:
  %is_short = icmp ule i64 %count, LANES
  br i1 %is_short, label %short, label %long
short:
  %beyond = shl i64 -1, %count
  %within = xor i64 %beyond, -1
  %bits = trunc i64 %within to iLANES
  %mask = bitcast iLANES %bits to <LANES x i1>
  %elements = call <LANES x iBITS> @llvm.masked.load(ptr addrspace(1) %source, <LANES x i1> %mask, <LANES x iBITS> zeroinitializer)
  call void @llvm.masked.store(<LANES x iBITS> %elements, ptr addrspace(1) %target, <LANES x i1> %mask)
  ret void
long:
  %size = mul i64 %count, BYTES
  call void @CopyNumbers(ptr addrspace(1) %source, ptr addrspace(1) %target, i64 %size)
  ret void
}

attributes #21 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: readwrite) }
