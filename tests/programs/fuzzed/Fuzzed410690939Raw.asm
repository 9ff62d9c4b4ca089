class Fuzzed410690939Raw
method narrowZ (I)Z 1, iload 0, ireturn
method narrowB (I)B 1, iload 0, ireturn
method narrowC (I)C 1, iload 0, ireturn
method narrowS (I)S 1, iload 0, ireturn
method raw (IIJ[ILNode;)J 15
bipush 30, istore 6, iconst_0, istore 7, aload 5, astore 8
new Node, dup, iconst_1, invokespecial Node <init> (I)V, astore 13
new Node, dup, iconst_2, invokespecial Node <init> (I)V, astore 14
nop
ldc2_w 4294967297, lload 2, lcmp, iflt b4
b0:, iinc 6 -1, iload 6, ifle exit
new Node, dup, iload 0, invokestatic Fuzzed410690939Raw narrowZ (I)Z, ifle l7, iinc 7 1, l7:, sipush 258, iload 0, iconst_1, ior, irem, invokespecial Node <init> (I)V, astore 8
lload 2, lload 2, ladd, lload 2, lcmp, istore 0
iload 6, lookupswitch l19 -2147483648=b3 0=b0 258=b1, l19:
b1:, iinc 6 -1, iload 6, ifle exit
new Node, dup, iload 6, invokespecial Node <init> (I)V, new Node, dup, iload 6, ifle l25, iinc 7 1, l25:, iload 6, invokespecial Node <init> (I)V, iload 7, iconst_1, iand, ifeq l22, swap, l22:, pop, astore 12, new Node, dup, iload 0, ifle l30, iinc 7 1, l30:, iload 6, invokespecial Node <init> (I)V, dup, aload 13, dup, ldc -2147483648, putfield Node c C, getfield Node c C, putfield Node c C, getfield Node c C, istore 11, aload 12, iload 11, putfield Node i I
nop
aload 8, aload 8, iload 6, iconst_1, iand, ifeq l38, swap, l38:, pop, aload 5, if_acmpeq b0
b2:, iinc 6 -1, iload 6, ifle exit
iload 0, istore 0
aload 13, monitorenter, iinc 7 1, aload 13, monitorexit
iload 7, ifeq b4
b3:, iinc 6 -1, iload 6, ifle exit
aload 8, getfield Node l J, lload 2, iload 1, i2l, lrem, dup2_x2, lxor, lsub, invokestatic Trial see (J)V
aload 13, monitorenter, iinc 7 1, aload 13, monitorexit
new Node, dup, iload 0, ifle l56, iinc 7 1, l56:, iload 6, invokespecial Node <init> (I)V, new Node, dup, iload 6, invokespecial Node <init> (I)V, if_acmpeq b0
b4:, iinc 6 -1, iload 6, ifle exit
lload 2, lstore 2
aload 8, aload 5, ldc -2147483648, iconst_1, iand, ifeq l65, swap, l65:, pop, new Node, dup, iload 7, ifle l69, iinc 7 1, l69:, iload 6, invokespecial Node <init> (I)V, iload 7, iload 7, dup_x1, ixor, ishl, iconst_1, iand, ifeq l64, swap, l64:, pop, astore 12, aload 13, getfield Node i I, istore 11, aload 12, iload 11, putfield Node i I
new Node, dup, iload 6, invokespecial Node <init> (I)V, new Node, dup, sipush 258, ifle l80, iinc 7 1, l80:, iload 7, invokespecial Node <init> (I)V, if_acmpeq b1
goto b3
exit:, nop
aload 8, putstatic Trial kept Ljava/lang/Object;
lload 2, iload 0, iload 7, ixor, i2l, ladd, lreturn
handler:, pop, iinc 7 77, nop, goto b3
catch b4 exit handler java/lang/RuntimeException
