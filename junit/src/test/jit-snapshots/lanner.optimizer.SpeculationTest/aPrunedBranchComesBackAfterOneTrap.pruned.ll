define graalcc i32 @compiled(i32 noundef %0) gc "statepoint-example" {
b0:
  %1 = icmp sgt i32 %0, 99
  br i1 %1, label %exit, label %2

2:
  %3 = add i32 %0, 1
  ret i32 %3

exit:
  %safepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i32)) @__llvm_deoptimize, i32 1, i32 2, i32 0, i32 0, i32 0) [ "deopt"(i32 %0) ]
  unreachable
}
