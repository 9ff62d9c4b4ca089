; The short forms of the kernels that convert text, for a CPU with masked moves. Up to 32 letters take no branch on their
; number, which the CPU would often guess wrong.

define internal i64 @widen_letters(ptr addrspace(1) %bytes, i32 %from, ptr addrspace(1) %chars, i32 %to, i32 %count) #22 {
start:
  %has_source = call i1 @has_few(ptr addrspace(1) %bytes, i32 %from, i32 %count)
  br i1 %has_source, label %room, label %other
room:
  %has_target = call i1 @has_few(ptr addrspace(1) %chars, i32 %to, i32 %count)
  br i1 %has_target, label %short, label %other
short:
  %mask = call <32 x i1> @first_lanes(i32 %count)
  %source = call ptr addrspace(1) @element_of(ptr addrspace(1) %bytes, i32 %from, i64 1)
  %target = call ptr addrspace(1) @element_of(ptr addrspace(1) %chars, i32 %to, i64 2)
  %letters = call <32 x i8> @llvm.masked.load(ptr addrspace(1) %source, <32 x i1> %mask, <32 x i8> zeroinitializer)
  %wide = zext <32 x i8> %letters to <32 x i16>
  call void @llvm.masked.store(<32 x i16> %wide, ptr addrspace(1) %target, <32 x i1> %mask)
  ret i64 0
other:
  ret i64 NOT_SHORT
}

; The kernels differ in what they do about a letter above `highest`, so that is left to them.
define internal i64 @narrow_letters(ptr addrspace(1) %chars, i32 %from, ptr addrspace(1) %bytes, i32 %to, i32 %count, i32 %highest) #22 {
start:
  %has_source = call i1 @has_few(ptr addrspace(1) %chars, i32 %from, i32 %count)
  br i1 %has_source, label %room, label %other
room:
  %has_target = call i1 @has_few(ptr addrspace(1) %bytes, i32 %to, i32 %count)
  br i1 %has_target, label %short, label %other
short:
  %mask = call <32 x i1> @first_lanes(i32 %count)
  %source = call ptr addrspace(1) @element_of(ptr addrspace(1) %chars, i32 %from, i64 2)
  %loaded = call <32 x i16> @llvm.masked.load(ptr addrspace(1) %source, <32 x i1> %mask, <32 x i16> zeroinitializer)
  %letters = freeze <32 x i16> %loaded
  %limit = trunc i32 %highest to i16
  %one = insertelement <32 x i16> poison, i16 %limit, i32 0
  %limits = shufflevector <32 x i16> %one, <32 x i16> poison, <32 x i32> zeroinitializer
  %above = icmp ugt <32 x i16> %letters, %limits
  %places = bitcast <32 x i1> %above to i32
  %all_fit = icmp eq i32 %places, 0
  br i1 %all_fit, label %fits, label %other
fits:
  %target = call ptr addrspace(1) @element_of(ptr addrspace(1) %bytes, i32 %to, i64 1)
  %narrow = trunc <32 x i16> %letters to <32 x i8>
  call void @llvm.masked.store(<32 x i8> %narrow, ptr addrspace(1) %target, <32 x i1> %mask)
  %answer = zext i32 %count to i64
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

define internal i64 @count_ascii(ptr addrspace(1) %bytes, i32 %from, i32 %count) #23 {
start:
  %has_source = call i1 @has_few(ptr addrspace(1) %bytes, i32 %from, i32 %count)
  br i1 %has_source, label %short, label %other
short:
  %mask = call <32 x i1> @first_lanes(i32 %count)
  %source = call ptr addrspace(1) @element_of(ptr addrspace(1) %bytes, i32 %from, i64 1)
  %letters = call <32 x i8> @llvm.masked.load(ptr addrspace(1) %source, <32 x i1> %mask, <32 x i8> zeroinitializer)
  %negative = icmp slt <32 x i8> %letters, zeroinitializer
  %places = bitcast <32 x i1> %negative to i32
  %first = call i32 @llvm.cttz.i32(i32 %places, i1 false)
  %prefix = call i32 @llvm.umin.i32(i32 %first, i32 %count)
  %answer = zext i32 %prefix to i64
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

define internal i1 @has_few(ptr addrspace(1) %array, i32 %from, i32 %count) #23 {
start:
  %is_null = icmp eq ptr addrspace(1) %array, null
  br i1 %is_null, label %none, label %few
few:
  %is_short = icmp ule i32 %count, 32
  br i1 %is_short, label %range, label %none
range:
  %slot = getelementptr i8, ptr addrspace(1) %array, i64 ARRAY_LENGTH
  %length = load atomic i32, ptr addrspace(1) %slot unordered, align 4
  %limit = zext i32 %length to i64
  %first = zext i32 %from to i64
  %letters = zext i32 %count to i64
  %end = add i64 %first, %letters
  %answer = icmp ule i64 %end, %limit
  ret i1 %answer
none:
  ret i1 false
}

define internal ptr addrspace(1) @element_of(ptr addrspace(1) %array, i32 %index, i64 %size) #23 {
  %wide = zext i32 %index to i64
  %offset = mul i64 %wide, %size
  %data = getelementptr i8, ptr addrspace(1) %array, i64 ARRAY_DATA
  %address = getelementptr i8, ptr addrspace(1) %data, i64 %offset
  ret ptr addrspace(1) %address
}

define internal <32 x i1> @first_lanes(i32 %count) #23 {
  %shift = zext i32 %count to i64
  %beyond = shl i64 -1, %shift
  %within = xor i64 %beyond, -1
  %bits = trunc i64 %within to i32
  %mask = bitcast i32 %bits to <32 x i1>
  ret <32 x i1> %mask
}

attributes #22 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: readwrite) }
attributes #23 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: read) }
