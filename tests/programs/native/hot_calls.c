// The native side of HotCalls.java.

#include <jni.h>

#define NATIVE(result, name, ...) JNIEXPORT result Java_HotCalls_##name(JNIEnv *env, jobject self, ##__VA_ARGS__)

NATIVE(jdouble, mix, jbyte a, jfloat b, jobject c, jlong d, jdouble e, jint f, jstring g, jshort h, jfloat i, jchar j,
       jdouble k, jobject l, jfloat m, jdouble n, jfloat o, jdouble p, jboolean q, jdouble r, jintArray s) {
    jdouble all[] = {a, b, c != NULL, d, e, f, (*env)->GetStringLength(env, g), h, i, j, k, l != NULL, m, n, o, p, q, r,
                     (*env)->GetArrayLength(env, s)};
    jdouble sum = 0;
    for (unsigned index = 0; index < sizeof all / sizeof *all; index++) {
        sum = sum * 2 + all[index];
    }
    return sum;
}

NATIVE(jobject, either, jboolean first, jobject other) {
    return first ? self : (*env)->NewLocalRef(env, other);
}

// The C result is wider than the Java one, so the VM must cut it down.
NATIVE(jint, asBoolean, jint bits) { return bits; }
NATIVE(jint, asByte, jint bits) { return bits; }
NATIVE(jint, asChar, jint bits) { return bits; }
NATIVE(jint, asShort, jint bits) { return bits; }
NATIVE(jfloat, halve, jfloat value) { return value / 2; }

NATIVE(jobject, ownClass) {
    static jweak weak;
    if (weak == NULL) {
        weak = (*env)->NewWeakGlobalRef(env, self);
    }
    (*env)->DeleteLocalRef(env, self);
    return weak;
}

NATIVE(jobject, throwIfOdd, jint value) {
    if (value % 2 == 0) {
        return (*env)->NewStringUTF(env, "even");
    }
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "odd");
    return NULL;
}

NATIVE(jlong, callBack, jint depth, jstring kept) {
    jstring own = (*env)->NewStringUTF(env, "own");
    jmethodID method = (*env)->GetStaticMethodID(env, self, "fromNative", "(ILjava/lang/Object;)J");
    jlong result = (*env)->CallStaticLongMethod(env, self, method, depth, kept);
    return result + (*env)->GetStringLength(env, own) + (*env)->GetStringLength(env, kept);
}

NATIVE(jboolean, holdsOwnLock) {
    jclass thread = (*env)->FindClass(env, "java/lang/Thread");
    jmethodID method = (*env)->GetStaticMethodID(env, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    return (*env)->CallStaticBooleanMethod(env, thread, method, self);
}

static jint one(void) { return 1; }
static jint two(void) { return 2; }

NATIVE(void, register, jint answer) {
    JNINativeMethod method = {"replaceable", "()I", answer == 1 ? one : two};
    if (answer == 0) {
        (*env)->UnregisterNatives(env, self);
    } else {
        (*env)->RegisterNatives(env, self, &method, 1);
    }
}

enum { MOST_SLOTS = 200 };
static jobject slots[MOST_SLOTS];
static jint slot_count;

// Makes a reference, and counts it if its value has not been seen before.
static jobject counted(JNIEnv *env, jobject object) {
    jobject made = (*env)->NewLocalRef(env, object);
    for (jint index = 0; index < slot_count; index++) {
        if (slots[index] == made) {
            return made;
        }
    }
    if (slot_count < MOST_SLOTS) {
        slots[slot_count++] = made;
    }
    return made;
}

// Each reference is deleted once the next exists, as in a walk down a list.
NATIVE(jint, slotsForChain, jint length) {
    slot_count = 0;
    jobject current = counted(env, self);
    while (length-- > 0) {
        jobject next = counted(env, current);
        (*env)->DeleteLocalRef(env, current);
        current = next;
    }
    return slot_count;
}

// The oldest is deleted first.
NATIVE(jint, slotsForBatches, jint batches, jint size) {
    jobject batch[MOST_SLOTS];
    slot_count = 0;
    (*env)->EnsureLocalCapacity(env, size);
    while (batches-- > 0) {
        for (jint index = 0; index < size && index < MOST_SLOTS; index++) {
            batch[index] = counted(env, self);
        }
        for (jint index = 0; index < size && index < MOST_SLOTS; index++) {
            (*env)->DeleteLocalRef(env, batch[index]);
        }
    }
    return slot_count;
}

// The inner frame must not take the hole in the outer one.
NATIVE(jboolean, framesRelease) {
    jobject first = (*env)->NewLocalRef(env, self);
    jobject second = (*env)->NewLocalRef(env, self);
    (*env)->DeleteLocalRef(env, first);
    (*env)->PushLocalFrame(env, 4);
    (*env)->CallStaticObjectMethod(env, self, (*env)->GetStaticMethodID(env, self, "makeWatched", "()Ljava/lang/Object;"));
    (*env)->PopLocalFrame(env, NULL);
    return (*env)->CallStaticBooleanMethod(env, second, (*env)->GetStaticMethodID(env, self, "isWatchedGone", "()Z"));
}

NATIVE(void, leaveFramesOpen, jobject object) {
    (*env)->NewLocalRef(env, object);
    (*env)->PushLocalFrame(env, 4);
    (*env)->NewLocalRef(env, self);
}

NATIVE(jstring, region, jstring text, jint start, jint count) {
    jchar units[16];
    (*env)->GetStringRegion(env, text, start, count, units);
    return (*env)->NewString(env, units, count);
}
