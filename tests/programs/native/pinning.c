#include <jni.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_held[16];

static void add_one(jint *elements, jsize length) {
    for (jsize i = 0; i < length; i++) {
        elements[i]++;
    }
}

JNIEXPORT jboolean JNICALL Java_Pinning_hold(JNIEnv *env, jclass class, jintArray array, jint index) {
    jsize length = (*env)->GetArrayLength(env, array);
    jboolean is_copy;
    jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, &is_copy);
    add_one(elements, length);
    is_held[index] = 1;
    while (is_held[index]) {
        usleep(1000);
    }
    add_one(elements, length);
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
    return is_copy;
}

JNIEXPORT jboolean JNICALL Java_Pinning_isHeld(JNIEnv *env, jclass class, jint index) {
    return is_held[index];
}

JNIEXPORT void JNICALL Java_Pinning_release(JNIEnv *env, jclass class, jint index) {
    is_held[index] = 0;
}
