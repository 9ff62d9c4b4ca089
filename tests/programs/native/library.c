// The native side of Jni.java.
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Jni_##name(JNIEnv *env, jclass self __VA_OPT__(,) __VA_ARGS__)
#define STRING "Ljava/lang/String;"

static JavaVM *vm;

static void say(JNIEnv *env, jclass self, jobject text) {
    JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "say", "(" STRING ")V"), text);
}

static jint twice(JNIEnv *env, jclass self, jint value) { return 2 * value; }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    vm = given;
    if ((*vm)->GetEnv(vm, (void **) &env, 0x00ff0000) != JNI_EVERSION) return JNI_ERR;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_10);
    JNINativeMethod method = {"registered", "(I)I", (void *) twice};
    JNI(RegisterNatives, JNI(FindClass, "Jni"), &method, 1);
    return JNI(GetVersion);
}

NATIVE(jdouble, sum, jbyte a, jfloat b, jshort c, jdouble d, jchar e, jlong f, jint g, jboolean h, jobject i, jint j,
       jdouble k, jdouble l, jdouble m, jdouble n, jdouble o, jdouble p, jfloat q, jlong r) {
    return a + 2.0 * b + 3 * c + 4 * d + e + f + g + h + (i != NULL) + j + k + 2 * l + 3 * m + 4 * n + 5 * o + 6 * p + q + r;
}

NATIVE(jobject, fields) {
    jclass derived = JNI(FindClass, "Jni$Derived");
    jobject it = JNI(NewObject, derived, JNI(GetMethodID, derived, "<init>", "(IF)V"), 7, 2.5f);
#define ADD(Type, name, letter, value) { \
    jfieldID id = JNI(GetFieldID, derived, name, letter); \
    JNI(Set##Type##Field, it, id, JNI(Get##Type##Field, it, id) + value); }
    ADD(Boolean, "z", "Z", 1) ADD(Byte, "b", "B", -2) ADD(Char, "c", "C", 65535) ADD(Short, "s", "S", -4)
    ADD(Int, "i", "I", 5) ADD(Long, "j", "J", (1LL << 50)) ADD(Float, "f", "F", 0.25f) ADD(Double, "d", "D", -1.5)
    JNI(SetObjectField, it, JNI(GetFieldID, derived, "o", "Ljava/lang/Object;"), JNI(GetSuperclass, derived));
    JNI(SetStaticDoubleField, derived, JNI(GetStaticFieldID, derived, "shared", "D"), 6.25);
    return it;
}

NATIVE(jstring, calls, jobject receiver) {
    jclass base = JNI(FindClass, "Jni$Base");
    jmethodID who = JNI(GetMethodID, base, "who", "()" STRING);
    say(env, self, JNI(CallObjectMethod, receiver, who));
    say(env, self, JNI(CallNonvirtualObjectMethod, receiver, base, who));
    say(env, self, JNI(CallObjectMethodA, JNI(AllocObject, base), who, NULL));
    jmethodID mixed = JNI(GetStaticMethodID, self, "mixed", "(BFCDJZLjava/lang/Object;SII)" STRING);
    jvalue values[] = {{.b = -1}, {.f = 2}, {.c = 'c'}, {.d = 4}, {.j = -5}, {.z = 1}, {.l = base}, {.s = -8}, {.i = 9}, {.i = 10}};
    say(env, self, JNI(CallStaticObjectMethodA, self, mixed, values));
    return JNI(CallStaticObjectMethod, self, mixed, 1, -2.5f, 'x', 0.125, (jlong) 1 << 33, 0, NULL, 8, -9, -10);
}

NATIVE(jstring, strings, jstring text) {
    char line[100], part[16] = {0};
    jchar units[2];
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    const jchar *critical = JNI(GetStringCritical, text, NULL);
    int last = critical[5];
    JNI(ReleaseStringCritical, text, critical);
    JNI(GetStringRegion, text, 2, 2, units);
    JNI(GetStringUTFRegion, text, 1, 2, part);
    snprintf(line, sizeof line, "%d %d %x %x %s %s", JNI(GetStringLength, text), JNI(GetStringUTFLength, text), last,
             units[1], part, utf);
    JNI(ReleaseStringUTFChars, text, utf);
    return JNI(NewStringUTF, line);
}

NATIVE(void, arrays, jintArray numbers, jdoubleArray reals, jobjectArray objects) {
    jint *copy = JNI(GetIntArrayElements, numbers, NULL);
    copy[0] = 10;
    JNI(ReleaseIntArrayElements, numbers, copy, JNI_COMMIT);
    copy[1] = 20;
    JNI(ReleaseIntArrayElements, numbers, copy, JNI_ABORT);
    jint two[2];
    JNI(GetIntArrayRegion, numbers, 0, 2, two);
    JNI(SetIntArrayRegion, numbers, 2, 2, two);
    jdouble *direct = JNI(GetPrimitiveArrayCritical, reals, NULL);
    direct[1] *= 3;
    JNI(ReleasePrimitiveArrayCritical, reals, direct, 0);
    jobject first = JNI(GetObjectArrayElement, objects, 0);
    JNI(SetObjectArrayElement, objects, 1, JNI(NewObjectArray, 2, JNI(GetObjectClass, first), first));
    JNI(SetObjectArrayElement, objects, 2, JNI(NewShortArray, JNI(GetArrayLength, objects)));
}

NATIVE(void, exceptions, jint kind) {
    jint none;
    if (kind < 3) JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "fail", "()V"));
    jthrowable thrown = JNI(ExceptionOccurred);
    if (kind > 0 && JNI(ExceptionCheck)) JNI(ExceptionClear);
    switch (kind) {
        case 1: JNI(Throw, thrown); break;
        case 2: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
        case 3: JNI(FindClass, "no/Such"); break;
        case 4: JNI(GetMethodID, self, "say", "(" STRING ")V"); break;
        case 5: JNI(GetFieldID, self, "last", "I"); break;
        case 6: JNI(GetIntArrayRegion, JNI(NewIntArray, 1), 1, 1, &none); break;
        case 7: JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, self, NULL), 0, self); break;
        case 8: JNI(DefineClass, "Bad", NULL, (const jbyte *) "\xca\xfe\xba\xbe", 4); break;
    }
}

NATIVE(jboolean, references, jobject kept) {
    JNI(PushLocalFrame, 4);
    jweak dying = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1)), living = JNI(NewWeakGlobalRef, kept);
    jobject global = JNI(NewGlobalRef, JNI(NewIntArray, 2));
    jobject survivor = JNI(PopLocalFrame, JNI(NewIntArray, 3));
    for (int round = 0; round < 100000; round++) JNI(DeleteLocalRef, JNI(NewIntArray, 100));
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    jboolean is_right = JNI(IsSameObject, dying, NULL) && JNI(IsSameObject, living, kept)
        && JNI(GetArrayLength, global) == 2 && JNI(GetArrayLength, survivor) == 3
        && JNI(GetObjectRefType, global) == JNIGlobalRefType && JNI(GetObjectRefType, living) == JNIWeakGlobalRefType
        && JNI(GetObjectRefType, survivor) == JNILocalRefType;
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, dying);
    return is_right;
}

NATIVE(jobject, buffers, jobject direct) {
    static char memory[3];
    memory[0] = *(char *) JNI(GetDirectBufferAddress, direct);
    memory[1] = (char) JNI(GetDirectBufferCapacity, direct);
    return JNI(NewDirectByteBuffer, memory, sizeof memory);
}

NATIVE(jobject, reflect, jobject method, jobject field) {
    JNI(CallStaticVoidMethod, self, JNI(FromReflectedMethod, method), JNI(NewStringUTF, "reflected"));
    return JNI(ToReflectedField, JNI(FindClass, "Jni$Derived"), JNI(FromReflectedField, field), JNI_FALSE);
}

NATIVE(jboolean, monitors, jobject lock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    JNI(MonitorEnter, lock);
    jboolean holds_both = JNI(CallStaticBooleanMethod, thread, holds, lock) && JNI(CallStaticBooleanMethod, thread, holds, self);
    return JNI(MonitorExit, lock) == JNI_OK && holds_both;
}

static void *run_attached(void *name) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, name, NULL};
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    for (int round = 0; round < 2; round++) {
        (name ? (*vm)->AttachCurrentThread : (*vm)->AttachCurrentThreadAsDaemon)(vm, (void **) &env, &arguments);
        jclass self = JNI(FindClass, "Jni");
        JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "attached", "()V"));
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

NATIVE(jint, threads) {
    char *names[] = {"from C", NULL};
    for (int index = 0; index < 2; index++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_attached, names[index]);
        pthread_join(thread, NULL);
    }
    return (*vm)->DetachCurrentThread(vm);
}

NATIVE(jint, gr_000f6_000dfe_00024_11___3I, jintArray array) { return JNI(GetArrayLength, array); }
NATIVE(jint, gr_000f6_000dfe_00024_11__Ljava_lang_String_2, jstring text) { return JNI(GetStringLength, text); }
