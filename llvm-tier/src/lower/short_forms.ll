; The short forms of the kernels that search and compare strings: see `kernels.rs`. They are inlined as late as the functions
; of `helpers.ll`. Each takes its kernel's arguments, and then for each array 1 if it holds chars, or 0 for bytes.

define internal i64 @find_letter(ptr addrspace(1) %text, i32 %letter, i32 %from, i32 %end, i32 %wide) #20 {
start:
  %is_short = call i1 @is_short(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide)
  %is_char = icmp ult i32 %letter, 65536
  %fits = and i1 %is_short, %is_char
  br i1 %fits, label %search, label %other
search:
  %places = call i64 @places_of(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %letter, i32 %wide)
  %answer = call i64 @first_place(i32 %from, i64 %places)
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

; `ends` marks where each match of the word's start ends.
define internal i64 @find_word(ptr addrspace(1) %text, i32 %end, ptr addrspace(1) %word, i32 %count, i32 %from, i32 %wide, i32 %wide_word) #20 {
start:
  %last = sub i32 %count, 1
  %has_letters = icmp ne i32 %count, 0
  %has_text = call i1 @is_short(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide)
  %has_word = call i1 @is_short(ptr addrspace(1) %word, i32 0, i32 %count, i32 %wide_word)
  %has_both = and i1 %has_text, %has_word
  %fits = and i1 %has_both, %has_letters
  br i1 %fits, label %match, label %other
match:
  %index = phi i32 [ 0, %start ], [ %next, %step ]
  %open = phi i64 [ -1, %start ], [ %moved, %step ]
  %letter = call i32 @letter_at(ptr addrspace(1) %word, i32 %index, i32 %wide_word)
  %places = call i64 @places_of(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %letter, i32 %wide)
  %ends = and i64 %places, %open
  %has_none = icmp eq i64 %ends, 0
  %is_whole = icmp eq i32 %index, %last
  %is_over = or i1 %has_none, %is_whole
  br i1 %is_over, label %done, label %step
step:
  %next = add i32 %index, 1
  %moved = shl i64 %ends, 1
  br label %match
done:
  %back = zext i32 %last to i64
  %starts = lshr i64 %ends, %back
  %answer = call i64 @first_place(i32 %from, i64 %starts)
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

; Compares whole words, padding included, and gives up after four equal ones.
define internal i64 @compare_texts(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %wide) #20 {
start:
  %a.is_null = icmp eq ptr addrspace(1) %a, null
  %b.is_null = icmp eq ptr addrspace(1) %b, null
  %has_null = or i1 %a.is_null, %b.is_null
  br i1 %has_null, label %other, label %arrays
arrays:
  %a.length = call i32 @length_of(ptr addrspace(1) %a, i32 %wide)
  %b.length = call i32 @length_of(ptr addrspace(1) %b, i32 %wide)
  %count = call i32 @llvm.umin.i32(i32 %a.length, i32 %b.length)
  %size = shl i32 %count, %wide
  br label %more
more:
  %offset = phi i32 [ 0, %arrays ], [ %next, %step ]
  %has_more = icmp ult i32 %offset, %size
  br i1 %has_more, label %words, label %by_length
words:
  %a.slot = call ptr addrspace(1) @address_in(ptr addrspace(1) %a, i32 %offset, i32 0)
  %b.slot = call ptr addrspace(1) @address_in(ptr addrspace(1) %b, i32 %offset, i32 0)
  %a.word = load atomic i64, ptr addrspace(1) %a.slot unordered, align 8
  %b.word = load atomic i64, ptr addrspace(1) %b.slot unordered, align 8
  %difference = xor i64 %a.word, %b.word
  %are_equal = icmp eq i64 %difference, 0
  br i1 %are_equal, label %step, label %differ
step:
  %next = add i32 %offset, 8
  %is_long = icmp ugt i32 %next, 32
  br i1 %is_long, label %other, label %more
differ:
  %bit.long = call i64 @llvm.cttz.i64(i64 %difference, i1 true)
  %bit = trunc i64 %bit.long to i32
  %in_word = lshr i32 %bit, 3
  %byte = add i32 %offset, %in_word
  %index = lshr i32 %byte, %wide
  %is_letter = icmp ult i32 %index, %count
  br i1 %is_letter, label %by_letter, label %by_length
by_letter:
  %a.letter = call i32 @letter_at(ptr addrspace(1) %a, i32 %index, i32 %wide)
  %b.letter = call i32 @letter_at(ptr addrspace(1) %b, i32 %index, i32 %wide)
  %letters = sub i32 %a.letter, %b.letter
  br label %done
by_length:
  %lengths = sub i32 %a.length, %b.length
  br label %done
done:
  %order = phi i32 [ %letters, %by_letter ], [ %lengths, %by_length ]
  %answer = sext i32 %order to i64
  ret i64 %answer
other:
  ret i64 NOT_SHORT
}

define internal i32 @length_of(ptr addrspace(1) %text, i32 %wide) #20 {
  %slot = getelementptr i8, ptr addrspace(1) %text, i64 ARRAY_LENGTH
  %size = load atomic i32, ptr addrspace(1) %slot unordered, align 4
  %length = lshr i32 %size, %wide
  ret i32 %length
}

define internal ptr addrspace(1) @address_in(ptr addrspace(1) %text, i32 %index, i32 %wide) #20 {
  %bytes = shl i32 %index, %wide
  %offset = zext i32 %bytes to i64
  %data = getelementptr i8, ptr addrspace(1) %text, i64 ARRAY_DATA
  %address = getelementptr i8, ptr addrspace(1) %data, i64 %offset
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

; Whether the array has this range, and it is of at most 32 letters.
define internal i1 @is_short(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %wide) #20 {
start:
  %is_null = icmp eq ptr addrspace(1) %text, null
  br i1 %is_null, label %none, label %array
array:
  %length = call i32 @length_of(ptr addrspace(1) %text, i32 %wide)
  %count = sub i32 %end, %from
  %has_end = icmp ule i32 %end, %length
  %has_start = icmp ule i32 %from, %end
  %is_few = icmp ule i32 %count, 32
  %has_range = and i1 %has_end, %has_start
  %answer = and i1 %has_range, %is_few
  ret i1 %answer
none:
  ret i1 false
}

; A bit for each position of a short range that has the letter. Its blocks may overlap, or start early, in the array's header
; if need be. So no branch depends on the range's length.
define internal i64 @places_of(ptr addrspace(1) %text, i32 %from, i32 %end, i32 %letter, i32 %wide) #20 {
start:
  %count = sub i32 %end, %from
  %to_16 = call i64 @places_before(ptr addrspace(1) %text, i32 %from, i32 %count, i32 16, i32 %letter, i32 %wide)
  %to_32 = call i64 @places_before(ptr addrspace(1) %text, i32 %from, i32 %count, i32 -1, i32 %letter, i32 %wide)
  %in_two = or i64 %to_16, %to_32
  %is_wide = icmp ne i32 %wide, 0
  br i1 %is_wide, label %chars, label %bytes
chars:
  %to_8 = call i64 @places_before(ptr addrspace(1) %text, i32 %from, i32 %count, i32 8, i32 %letter, i32 1)
  %to_24 = call i64 @places_before(ptr addrspace(1) %text, i32 %from, i32 %count, i32 24, i32 %letter, i32 1)
  %in_others = or i64 %to_8, %to_24
  %in_four = or i64 %in_two, %in_others
  %of_chars = lshr i64 %in_four, 8
  ret i64 %of_chars
bytes:
  %of_bytes = lshr i64 %in_two, 16
  ret i64 %of_bytes
}

; The same for the 16 bytes that end after `count` letters, or `most`. The bits lie higher by the letters in a block.
define internal i64 @places_before(ptr addrspace(1) %text, i32 %from, i32 %count, i32 %most, i32 %letter, i32 %wide) #20 {
start:
  %letters = call i32 @llvm.umin.i32(i32 %count, i32 %most)
  %shift = zext i32 %letters to i64
  %end = add i32 %from, %letters
  %block.end = call ptr addrspace(1) @address_in(ptr addrspace(1) %text, i32 %end, i32 %wide)
  %block = getelementptr i8, ptr addrspace(1) %block.end, i64 -16
  %is_wide = icmp ne i32 %wide, 0
  br i1 %is_wide, label %chars, label %bytes
chars:
  %chars.given = load volatile <8 x i16>, ptr addrspace(1) %block, align 1
  %char = trunc i32 %letter to i16
  %chars.one = insertelement <8 x i16> poison, i16 %char, i32 0
  %chars.all = shufflevector <8 x i16> %chars.one, <8 x i16> poison, <8 x i32> zeroinitializer
  %chars.equal = icmp eq <8 x i16> %chars.given, %chars.all
  %chars.lanes = bitcast <8 x i1> %chars.equal to i8
  %chars.bits = zext i8 %chars.lanes to i64
  %chars.places = shl i64 %chars.bits, %shift
  ret i64 %chars.places
bytes:
  %bytes.given = load volatile <16 x i8>, ptr addrspace(1) %block, align 1
  %byte = trunc i32 %letter to i8
  %bytes.one = insertelement <16 x i8> poison, i8 %byte, i32 0
  %bytes.all = shufflevector <16 x i8> %bytes.one, <16 x i8> poison, <16 x i32> zeroinitializer
  %bytes.equal = icmp eq <16 x i8> %bytes.given, %bytes.all
  %bytes.lanes = bitcast <16 x i1> %bytes.equal to i16
  %bytes.bits = zext i16 %bytes.lanes to i64
  %bytes.places = shl i64 %bytes.bits, %shift
  ret i64 %bytes.places
}

define internal i64 @first_place(i32 %from, i64 %places) #20 {
  %start = zext i32 %from to i64
  %index = call i64 @llvm.cttz.i64(i64 %places, i1 false)
  %position = add i64 %start, %index
  %has_none = icmp eq i64 %places, 0
  %answer = select i1 %has_none, i64 -1, i64 %position
  ret i64 %answer
}

attributes #20 = { alwaysinline nounwind willreturn "gc-leaf-function" memory(argmem: read) }
