; Functions that stay calls while LLVM optimizes, and are inlined once statepoints have been inserted. Their attributes
; say what they mean to Java, not what they do. A module gets the paragraphs that it needs.

; Before statepoints, LLVM could hoist the address above a safepoint.
; One cache line has the cards of 32 KB, so threads that always wrote theirs would fight over it. Only a pause cleans a card.
define internal void @mark_card(ptr addrspace(1) %slot) #3 {
start:
  %address = ptrtoint ptr addrspace(1) %slot to i64
  %index = lshr i64 %address, CARD_SHIFT
  %card = getelementptr i8, ptr @cards, i64 %index
  %state = load volatile i8, ptr %card
  %is_dirty = icmp eq i8 %state, CARD_DIRTY
  br i1 %is_dirty, label %done, label %mark, !prof !{!"branch_weights", i32 2000, i32 1}
mark:
  store atomic i8 CARD_DIRTY, ptr %card unordered, align 1
  br label %done
done:
  ret void
}

; These bits of an address lead to no object, so they may outlive a collection.
define internal i64 @place_in_line(ptr addrspace(1) captures(none) %object) alwaysinline nounwind willreturn "gc-leaf-function" memory(inaccessiblemem: read) {
  %address = ptrtoint ptr addrspace(1) %object to i64
  %place = and i64 %address, 63
  ret i64 %place
}

; The fence keeps the header's store before any that publishes the object.
; The class is stored as volatile, since an atomic store takes no symbol for its immediate.
; The prefetch brings in the next buffer bit by bit, so that zeroing it need not wait for memory.
define internal noalias nonnull ptr addrspace(1) @allocate(i64 %size, i32 %class, i32 %length) #3 {
start:
  %r15 = call i64 @llvm.read_register.i64(metadata !{!"r15"})
  %thread = inttoptr i64 %r15 to ptr
  %top.slot = getelementptr i8, ptr %thread, i64 ALLOCATION_TOP
  %end.slot = getelementptr i8, ptr %thread, i64 ALLOCATION_END
  %top = load ptr addrspace(1), ptr %top.slot
  %next = getelementptr i8, ptr addrspace(1) %top, i64 %size
  %end = load ptr addrspace(1), ptr %end.slot
  %fits = icmp ule ptr addrspace(1) %next, %end
  br i1 %fits, label %bump, label %refill, !prof !{!"branch_weights", i32 2000, i32 1}
bump:
  store ptr addrspace(1) %next, ptr %top.slot
  %ahead = getelementptr i8, ptr addrspace(1) %top, i64 BUFFER_SIZE
  call void @llvm.prefetch.p1(ptr addrspace(1) %ahead, i32 0, i32 2, i32 1)
  br label %header
refill:
  %wanted.slot = getelementptr i8, ptr %thread, i64 WANTED_CLASS
  store volatile i32 %class, ptr %wanted.slot
  %refilled = call preserve_allcc ptr addrspace(1) @Refill(i64 %size)
  br label %header
header:
  %object = phi ptr addrspace(1) [ %top, %bump ], [ %refilled, %refill ]
  %class.slot = getelementptr i8, ptr addrspace(1) %object, i64 OBJECT_CLASS
  store volatile i32 %class, ptr addrspace(1) %class.slot
  %is_blank = icmp eq i32 %length, 0
  br i1 %is_blank, label %done, label %array
array:
  %length.slot = getelementptr i8, ptr addrspace(1) %object, i64 ARRAY_LENGTH
  store atomic i32 %length, ptr addrspace(1) %length.slot unordered, align 4
  br label %done
done:
  fence release
  ret ptr addrspace(1) %object
}

; Unlike a fence it writes nothing, so loads move across it. No store rises above it, because it may not return.
; It takes the object, since LLVM knows that a call reads nothing of a new one that it is not given.
define internal void @publish(ptr addrspace(1) captures(none) %object) alwaysinline nounwind "gc-leaf-function" memory(read, inaccessiblemem: readwrite) {
  fence release
  ret void
}

; Both arrays have `length` bytes. Up to 32 go by whole words, since an array's padding is 0, and more by blocks. The last
; block, which may overlap, is compared first.
define internal i1 @same_bytes(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %length) alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: read) {
start:
  %a.data = getelementptr i8, ptr addrspace(1) %a, i64 ARRAY_DATA
  %b.data = getelementptr i8, ptr addrspace(1) %b, i64 ARRAY_DATA
  %is_long = icmp ugt i64 %length, 32
  br i1 %is_long, label %long, label %more_words, !prof !{!"branch_weights", i32 1, i32 10}
more_words:
  %offset = phi i64 [ 0, %start ], [ %next, %words ]
  %has_word = icmp ult i64 %offset, %length
  br i1 %has_word, label %words, label %same
words:
  %a.slot = getelementptr i8, ptr addrspace(1) %a.data, i64 %offset
  %b.slot = getelementptr i8, ptr addrspace(1) %b.data, i64 %offset
  %a.word = load atomic i64, ptr addrspace(1) %a.slot unordered, align 8
  %b.word = load atomic i64, ptr addrspace(1) %b.slot unordered, align 8
  %next = add nuw i64 %offset, 8
  %same_words = icmp eq i64 %a.word, %b.word
  br i1 %same_words, label %more_words, label %different
long:
  %last = sub i64 %length, 32
  br label %blocks
blocks:
  %block = phi i64 [ %last, %long ], [ %at, %more_blocks ]
  %at = phi i64 [ 0, %long ], [ %further, %more_blocks ]
  %a.block = getelementptr i8, ptr addrspace(1) %a.data, i64 %block
  %b.block = getelementptr i8, ptr addrspace(1) %b.data, i64 %block
  %a.vector = load volatile <4 x i64>, ptr addrspace(1) %a.block, align 1
  %b.vector = load volatile <4 x i64>, ptr addrspace(1) %b.block, align 1
  %differences = xor <4 x i64> %a.vector, %b.vector
  %difference = call i64 @llvm.vector.reduce.or.v4i64(<4 x i64> %differences)
  %same_blocks = icmp eq i64 %difference, 0
  br i1 %same_blocks, label %more_blocks, label %different
more_blocks:
  %further = add nuw i64 %at, 32
  %has_block = icmp ult i64 %at, %last
  br i1 %has_block, label %blocks, label %same
same:
  ret i1 true
different:
  ret i1 false
}
