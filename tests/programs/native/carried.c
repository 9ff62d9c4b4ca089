// The native side of Carried.java.
#include <jni.h>

static __thread JNIEnv *kept;

JNIEXPORT jboolean JNICALL Java_Carried_callBack(JNIEnv *given, jclass self, jobject expected) {
    if (!kept) kept = given;
    jmethodID back = (*kept)->GetStaticMethodID(kept, self, "back", "()Ljava/lang/Thread;");
    jobject current = (*kept)->CallStaticObjectMethod(kept, self, back);
    return kept == given && (*kept)->IsSameObject(kept, current, expected);
}

JNIEXPORT jboolean JNICALL Java_Carried_isVirtual(JNIEnv *env, jclass self, jobject thread) {
    return (*env)->IsVirtualThread(env, thread);
}
