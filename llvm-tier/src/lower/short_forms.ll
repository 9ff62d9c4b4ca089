; The short forms of the kernels that search and compare: see `kernels.rs`. They are inlined as late as the functions of
; `helpers.ll`. Each takes its kernel's arguments, and then for each array 1 if it holds chars, or 0 for bytes.
;
; A search goes by blocks: the first of 16 bytes and the others of 32. The last ends with the range, and so starts early, in
; the array's header if need be. After 512 bytes, the kernel's call costs little beside the work.

define internal i64 @find_letter(ptr addrspace(1) %text, i32 %letter, i32 %from, i32 %end, i32 %wide) #20 {
start:
  %has_range = call i1 @has_range(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide)
  %is_char = icmp ult i32 %letter, 65536
  %fits = and i1 %has_range, %is_char
  br i1 %fits, label %first, label %other
first:
  %first.end = call i32 @end_of_block(i32 %from, i32 %end, i32 16, i32 %wide)
  %first.places = call i32 @places_of(ptr addrspace(1) %text, i32 %from, i32 %first.end, i32 %letter, i32 16, i32 %wide)
  %in_first = icmp ne i32 %first.places, 0
  br i1 %in_first, label %found, label %rest
rest:
  %near = call i32 @end_of_block(i32 %from, i32 %end, i32 512, i32 %wide)
  br label %more
more:
  %at = phi i32 [ %first.end, %rest ], [ %further, %next ]
  %is_near = icmp ult i32 %at, %near
  br i1 %is_near, label %next, label %over
next:
  %further = call i32 @end_of_block(i32 %at, i32 -1, i32 32, i32 %wide)
  %next.end = call i32 @llvm.umin.i32(i32 %further, i32 %end)
  %lanes = call i32 @lanes_of(ptr addrspace(1) %text, i32 %next.end, i32 %letter, i32 32, i32 %wide)
  %in_block = icmp ne i32 %lanes, 0
  br i1 %in_block, label %trim, label %more
trim:
  %early = sub i32 %further, %next.end
  %next.places = lshr i32 %lanes, %early
  %in_next = icmp ne i32 %next.places, 0
  br i1 %in_next, label %found, label %none
over:
  %has_more = icmp ult i32 %at, %end
  br i1 %has_more, label %other, label %none
found:
  %block = phi i32 [ %from, %first ], [ %at, %trim ]
  %places = phi i32 [ %first.places, %first ], [ %next.places, %trim ]
  %lane = call i32 @llvm.cttz.i32(i32 %places, i1 true)
  %position = add i32 %block, %lane
  %answer = zext i32 %position to i64
  ret i64 %answer
none:
  ret i64 -1
other:
  ret i64 NOT_SHORT
}

; Compares the word's middle only where the text has both its first and its last letter. `limit` is after the last start.
define internal i64 @find_word(ptr addrspace(1) %text, i32 %end, ptr addrspace(1) %word, i32 %count, i32 %from, i32 %wide, i32 %wide_word) #20 {
start:
  %last = sub i32 %count, 1
  %is_short = icmp ult i32 %last, 32
  %has_text = call i1 @has_range(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide)
  %has_word = call i1 @has_range(ptr addrspace(1) %word, i32 0, i32 %count, i32 %wide_word)
  %has_both = and i1 %has_text, %has_word
  %fits = and i1 %has_both, %is_short
  br i1 %fits, label %room, label %other
room:
  %limit = sub i32 %end, %last
  %has_room = icmp slt i32 %from, %limit
  br i1 %has_room, label %first, label %none
first:
  %head = call i32 @letter_at(ptr addrspace(1) %word, i32 0, i32 %wide_word)
  %tail = call i32 @letter_at(ptr addrspace(1) %word, i32 %last, i32 %wide_word)
  %tails = call ptr addrspace(1) @shifted(ptr addrspace(1) %text, i32 %last, i32 %wide)
  %first.end = call i32 @end_of_block(i32 %from, i32 %limit, i32 16, i32 %wide)
  %first.heads = call i32 @places_of(ptr addrspace(1) %text, i32 %from, i32 %first.end, i32 %head, i32 16, i32 %wide)
  %first.tails = call i32 @places_of(ptr addrspace(1) %tails, i32 %from, i32 %first.end, i32 %tail, i32 16, i32 %wide)
  %first.places = and i32 %first.heads, %first.tails
  %near = call i32 @end_of_block(i32 %from, i32 %limit, i32 512, i32 %wide)
  br label %candidates
candidates:
  %block = phi i32 [ %from, %first ], [ %at, %next ], [ %block, %reject ]
  %at = phi i32 [ %first.end, %first ], [ %further, %next ], [ %at, %reject ]
  %places = phi i32 [ %first.places, %first ], [ %next.places, %next ], [ %others, %reject ]
  %has_candidate = icmp ne i32 %places, 0
  br i1 %has_candidate, label %candidate, label %more
candidate:
  %lane = call i32 @llvm.cttz.i32(i32 %places, i1 true)
  %position = add i32 %block, %lane
  br label %middle
middle:
  %index = phi i32 [ 1, %candidate ], [ %index.next, %letters ]
  %is_whole = icmp uge i32 %index, %last
  br i1 %is_whole, label %found, label %letters
letters:
  %in_text = add i32 %position, %index
  %given = call i32 @letter_at(ptr addrspace(1) %text, i32 %in_text, i32 %wide)
  %wanted = call i32 @letter_at(ptr addrspace(1) %word, i32 %index, i32 %wide_word)
  %index.next = add i32 %index, 1
  %are_equal = icmp eq i32 %given, %wanted
  br i1 %are_equal, label %middle, label %reject
reject:
  %below = sub i32 %places, 1
  %others = and i32 %places, %below
  br label %candidates
more:
  %is_near = icmp ult i32 %at, %near
  br i1 %is_near, label %next, label %over
over:
  %has_more = icmp ult i32 %at, %limit
  br i1 %has_more, label %other, label %none
next:
  %further = call i32 @end_of_block(i32 %at, i32 -1, i32 32, i32 %wide)
  %next.end = call i32 @llvm.umin.i32(i32 %further, i32 %limit)
  %next.heads = call i32 @places_of(ptr addrspace(1) %text, i32 %at, i32 %next.end, i32 %head, i32 32, i32 %wide)
  %next.tails = call i32 @places_of(ptr addrspace(1) %tails, i32 %at, i32 %next.end, i32 %tail, i32 32, i32 %wide)
  %next.places = and i32 %next.heads, %next.tails
  br label %candidates
found:
  %answer = zext i32 %position to i64
  ret i64 %answer
none:
  ret i64 -1
other:
  ret i64 NOT_SHORT
}

define internal i64 @compare_texts(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %wide) #20 {
start:
  %has_null = call i1 @has_null(ptr addrspace(1) %a, ptr addrspace(1) %b)
  br i1 %has_null, label %other, label %arrays
arrays:
  %a.length = call i32 @length_of(ptr addrspace(1) %a, i32 %wide)
  %b.length = call i32 @length_of(ptr addrspace(1) %b, i32 %wide)
  %count = call i32 @llvm.umin.i32(i32 %a.length, i32 %b.length)
  %size = shl i32 %count, %wide
  %byte = call i32 @first_difference(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %size)
  %is_before_end = icmp ult i32 %byte, %size
  br i1 %is_before_end, label %by_letter, label %alike
by_letter:
  %index = lshr i32 %byte, %wide
  %a.letter = call i32 @letter_at(ptr addrspace(1) %a, i32 %index, i32 %wide)
  %b.letter = call i32 @letter_at(ptr addrspace(1) %b, i32 %index, i32 %wide)
  %letters = sub i32 %a.letter, %b.letter
  br label %done
alike:
  %lengths = sub i32 %a.length, %b.length
  %is_known = icmp ne i32 %byte, -1
  br i1 %is_known, label %done, label %other
done:
  %order = phi i32 [ %letters, %by_letter ], [ %lengths, %alike ]
  %answer = sext i32 %order to i64
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

; Here `wide` tells the arrays' own type, so a length counts letters.
define internal i64 @same_elements(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %wide) #20 {
start:
  %has_null = call i1 @has_null(ptr addrspace(1) %a, ptr addrspace(1) %b)
  br i1 %has_null, label %other, label %arrays
arrays:
  %a.length = call i32 @length_of(ptr addrspace(1) %a, i32 0)
  %b.length = call i32 @length_of(ptr addrspace(1) %b, i32 0)
  %as_long = icmp eq i32 %a.length, %b.length
  br i1 %as_long, label %elements, label %no
elements:
  %size = shl i32 %a.length, %wide
  %byte = call i32 @first_difference(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %size)
  %is_before_end = icmp ult i32 %byte, %size
  br i1 %is_before_end, label %no, label %alike
alike:
  %is_known = icmp ne i32 %byte, -1
  br i1 %is_known, label %yes, label %other
yes:
  ret i64 1
no:
  ret i64 0
other:
  ret i64 NOT_SHORT
}

; The first byte at which two arrays differ: `size` or a little more if there is none, and -1 if there is none nearby.
; Up to 32 bytes go by whole words, padding included.
define internal i32 @first_difference(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %size) #20 {
start:
  %is_short = icmp ule i32 %size, 32
  br i1 %is_short, label %more_words, label %long
more_words:
  %offset = phi i32 [ 0, %start ], [ %next, %words ]
  %has_word = icmp ult i32 %offset, %size
  br i1 %has_word, label %words, label %none
words:
  %a.slot = call ptr addrspace(1) @address_in(ptr addrspace(1) %a, i32 %offset, i32 0)
  %b.slot = call ptr addrspace(1) @address_in(ptr addrspace(1) %b, i32 %offset, i32 0)
  %a.word = load atomic i64, ptr addrspace(1) %a.slot unordered, align 8
  %b.word = load atomic i64, ptr addrspace(1) %b.slot unordered, align 8
  %bits = xor i64 %a.word, %b.word
  %next = add i32 %offset, 8
  %same_words = icmp eq i64 %bits, 0
  br i1 %same_words, label %more_words, label %in_word
in_word:
  %bit.long = call i64 @llvm.cttz.i64(i64 %bits, i1 true)
  %bit = trunc i64 %bit.long to i32
  %byte = lshr i32 %bit, 3
  %by_word = add i32 %offset, %byte
  ret i32 %by_word
long:
  %near = call i32 @end_of_block(i32 0, i32 %size, i32 512, i32 0)
  %last = sub i32 %size, 32
  br label %blocks
blocks:
  %at = phi i32 [ 0, %long ], [ %further, %more_blocks ]
  %block = call i32 @llvm.umin.i32(i32 %at, i32 %last)
  %a.block = call ptr addrspace(1) @address_in(ptr addrspace(1) %a, i32 %block, i32 0)
  %b.block = call ptr addrspace(1) @address_in(ptr addrspace(1) %b, i32 %block, i32 0)
  %a.bytes = load volatile <32 x i8>, ptr addrspace(1) %a.block, align 1
  %b.bytes = load volatile <32 x i8>, ptr addrspace(1) %b.block, align 1
  %differences = icmp ne <32 x i8> %a.bytes, %b.bytes
  %lanes = bitcast <32 x i1> %differences to i32
  %same_blocks = icmp eq i32 %lanes, 0
  br i1 %same_blocks, label %more_blocks, label %in_block
more_blocks:
  %further = add i32 %at, 32
  %is_near = icmp ult i32 %further, %near
  br i1 %is_near, label %blocks, label %over
over:
  %has_more = icmp ult i32 %further, %size
  br i1 %has_more, label %far, label %none
in_block:
  %lane = call i32 @llvm.cttz.i32(i32 %lanes, i1 true)
  %by_block = add i32 %block, %lane
  ret i32 %by_block
none:
  ret i32 %size
far:
  ret i32 -1
}

define internal i1 @has_null(ptr addrspace(1) %a, ptr addrspace(1) %b) #20 {
  %a.is_null = icmp eq ptr addrspace(1) %a, null
  %b.is_null = icmp eq ptr addrspace(1) %b, null
  %answer = or i1 %a.is_null, %b.is_null
  ret i1 %answer
}

define internal i32 @length_of(ptr addrspace(1) %text, i32 %wide) #20 {
  %slot = getelementptr i8, ptr addrspace(1) %text, i64 ARRAY_LENGTH
  %size = load atomic i32, ptr addrspace(1) %slot unordered, align 4
  %length = lshr i32 %size, %wide
  ret i32 %length
}

; As if the array began so many letters later.
define internal ptr addrspace(1) @shifted(ptr addrspace(1) %text, i32 %letters, i32 %wide) #20 {
  %count = zext i32 %letters to i64
  %shift = zext i32 %wide to i64
  %offset = shl i64 %count, %shift
  %address = getelementptr i8, ptr addrspace(1) %text, i64 %offset
  ret ptr addrspace(1) %address
}

define internal ptr addrspace(1) @address_in(ptr addrspace(1) %text, i32 %index, i32 %wide) #20 {
  %start = call ptr addrspace(1) @shifted(ptr addrspace(1) %text, i32 %index, i32 %wide)
  %address = getelementptr i8, ptr addrspace(1) %start, i64 ARRAY_DATA
  ret ptr addrspace(1) %address
}

define internal i32 @letter_at(ptr addrspace(1) %text, i32 %index, i32 %wide) #20 {
start:
  %slot = call ptr addrspace(1) @address_in(ptr addrspace(1) %text, i32 %index, i32 %wide)
  %is_wide = icmp ne i32 %wide, 0
  br i1 %is_wide, label %chars, label %bytes
chars:
  %char = load atomic i16, ptr addrspace(1) %slot unordered, align 2
  %from_char = zext i16 %char to i32
  ret i32 %from_char
bytes:
  %byte = load atomic i8, ptr addrspace(1) %slot unordered, align 1
  %from_byte = zext i8 %byte to i32
  ret i32 %from_byte
}

define internal i1 @has_range(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide) #20 {
start:
  %is_null = icmp eq ptr addrspace(1) %text, null
  br i1 %is_null, label %none, label %array
array:
  %length = call i32 @length_of(ptr addrspace(1) %text, i32 %wide)
  %has_end = icmp ule i32 %end, %length
  %has_start = icmp ule i32 %from, %end
  %answer = and i1 %has_end, %has_start
  ret i1 %answer
none:
  ret i1 false
}

; For a block of `size` bytes, in a range that has `end`.
define internal i32 @end_of_block(i32 %from, i32 %end, i32 %size, i32 %wide) #20 {
  %letters = lshr i32 %size, %wide
  %full = add i32 %from, %letters
  %answer = call i32 @llvm.umin.i32(i32 %full, i32 %end)
  ret i32 %answer
}

; A bit for each position of a range that has the letter. The range is the end of a block of `size` bytes.
define internal i32 @places_of(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %letter, i32 %size, i32 %wide) #20 {
  %lanes = call i32 @lanes_of(ptr addrspace(1) %text, i32 %end, i32 %letter, i32 %size, i32 %wide)
  %full = call i32 @end_of_block(i32 %from, i32 -1, i32 %size, i32 %wide)
  %early = sub i32 %full, %end
  %places = lshr i32 %lanes, %early
  ret i32 %places
}

; The same for the whole block.
define internal i32 @lanes_of(ptr addrspace(1) %text, i32 %end, i32 %letter, i32 %size, i32 %wide) #20 {
start:
  %after = call ptr addrspace(1) @address_in(ptr addrspace(1) %text, i32 %end, i32 %wide)
  %back = sub i32 0, %size
  %block = getelementptr i8, ptr addrspace(1) %after, i32 %back
  %sort = add i32 %size, %wide
  switch i32 %sort, label %bytes16 [ i32 17, label %chars16  i32 32, label %bytes32  i32 33, label %chars32 ]
bytes16:
  %bytes16.given = load volatile <16 x i8>, ptr addrspace(1) %block, align 1
  %bytes16.letter = trunc i32 %letter to i8
  %bytes16.one = insertelement <16 x i8> poison, i8 %bytes16.letter, i32 0
  %bytes16.all = shufflevector <16 x i8> %bytes16.one, <16 x i8> poison, <16 x i32> zeroinitializer
  %bytes16.equal = icmp eq <16 x i8> %bytes16.given, %bytes16.all
  %bytes16.bits = bitcast <16 x i1> %bytes16.equal to i16
  %bytes16.lanes = zext i16 %bytes16.bits to i32
  br label %done
chars16:
  %chars16.given = load volatile <8 x i16>, ptr addrspace(1) %block, align 1
  %chars16.letter = trunc i32 %letter to i16
  %chars16.one = insertelement <8 x i16> poison, i16 %chars16.letter, i32 0
  %chars16.all = shufflevector <8 x i16> %chars16.one, <8 x i16> poison, <8 x i32> zeroinitializer
  %chars16.equal = icmp eq <8 x i16> %chars16.given, %chars16.all
  %chars16.bits = bitcast <8 x i1> %chars16.equal to i8
  %chars16.lanes = zext i8 %chars16.bits to i32
  br label %done
bytes32:
  %bytes32.given = load volatile <32 x i8>, ptr addrspace(1) %block, align 1
  %bytes32.letter = trunc i32 %letter to i8
  %bytes32.one = insertelement <32 x i8> poison, i8 %bytes32.letter, i32 0
  %bytes32.all = shufflevector <32 x i8> %bytes32.one, <32 x i8> poison, <32 x i32> zeroinitializer
  %bytes32.equal = icmp eq <32 x i8> %bytes32.given, %bytes32.all
  %bytes32.lanes = bitcast <32 x i1> %bytes32.equal to i32
  br label %done
chars32:
  %chars32.given = load volatile <16 x i16>, ptr addrspace(1) %block, align 1
  %chars32.letter = trunc i32 %letter to i16
  %chars32.one = insertelement <16 x i16> poison, i16 %chars32.letter, i32 0
  %chars32.all = shufflevector <16 x i16> %chars32.one, <16 x i16> poison, <16 x i32> zeroinitializer
  %chars32.equal = icmp eq <16 x i16> %chars32.given, %chars32.all
  %chars32.bits = bitcast <16 x i1> %chars32.equal to i16
  %chars32.lanes = zext i16 %chars32.bits to i32
  br label %done
done:
  %lanes = phi i32 [ %bytes16.lanes, %bytes16 ], [ %chars16.lanes, %chars16 ], [ %bytes32.lanes, %bytes32 ], [ %chars32.lanes, %chars32 ]
  ret i32 %lanes
}

attributes #20 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: read) }
