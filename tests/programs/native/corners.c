#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static JavaVM *vm;
static int finalized;

jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    vm = loading;
    return JNI_VERSION_10;
}

void Java_Corners_00024Peer_finalize(JNIEnv *env, jobject self) { finalized++; }

jint Java_Corners_finalized(JNIEnv *env, jclass class) { return finalized; }

static void at_end(void) {
    void *env;
    printf("the atexit handler finds %s VM\n", (*vm)->GetEnv(vm, &env, JNI_VERSION_10) == JNI_OK ? "a" : "no");
}

__attribute__((destructor)) static void at_unload(void) { puts("the destructor ran"); }

void Java_Corners_registerAtExit(JNIEnv *env, jclass class) { atexit(at_end); }

jint Java_Corners_enter(JNIEnv *env, jclass class, jobject object) { return (*env)->MonitorEnter(env, object); }

jint Java_Corners_exit(JNIEnv *env, jclass class, jobject object) { return (*env)->MonitorExit(env, object); }

jint Java_Corners_read(JNIEnv *env, jclass class, jclass holder, jobject field) {
    return (*env)->GetStaticIntField(env, holder, (*env)->FromReflectedField(env, field));
}

jint Java_Corners_call(JNIEnv *env, jclass class, jclass holder, jobject method) {
    return (*env)->CallStaticIntMethod(env, holder, (*env)->FromReflectedMethod(env, method));
}

void Java_Corners_giveUp(JNIEnv *env, jclass class) { (*env)->FatalError(env, "no way on"); }

static void throw_saying(JNIEnv *env, const char *message) {
    (*env)->ThrowNew(env, (*env)->FindClass(env, "Ljava/lang/IllegalStateException;"), message);
}

void Java_Corners_fail(JNIEnv *env, jclass class, jint how, jobject subject) {
    JNINativeMethod entry = {"count", "()V", Java_Corners_giveUp};
    jint buffer;
    switch (how) {
    case 0:
        throw_saying(env, "stays pending");
        (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "count", "()V"));
        break;
    case 1: (*env)->FindClass(env, NULL); break;
    case 2: (*env)->GetStaticMethodID(env, class, "count", "()I"); break;
    case 3: (*env)->GetMethodID(env, class, "nowhereToBeFound", "()V"); break;
    case 4: (*env)->GetFieldID(env, class, "calls", "I"); break;
    case 5: (*env)->RegisterNatives(env, class, &entry, 1); break;
    case 6:
        entry.signature = "()I";
        (*env)->RegisterNatives(env, class, &entry, 1);
        break;
    case 7:
        if ((*env)->MonitorEnter(env, NULL) == JNI_OK) (*env)->ExceptionClear(env);
        break;
    case 8: (*env)->GetIntArrayRegion(env, subject, 0, -1, &buffer); break;
    case 9: (*env)->SetObjectArrayElement(env, subject, 0, class); break;
    case 10:
        if (!(*env)->GetDirectBufferAddress(env, subject) && (*env)->GetDirectBufferCapacity(env, subject) == -1)
            throw_saying(env, "no buffer");
        break;
    case 11:
        if ((*env)->PushLocalFrame(env, -1) < 0) throw_saying(env, "no frame");
        break;
    case 12: (*env)->AllocObject(env, subject); break;
    case 13: (*env)->ThrowNew(env, subject, "a message"); break;
    case 14:
        if (!(*env)->GetStringUTFChars(env, (*env)->AllocObject(env, subject), NULL)) throw_saying(env, "no characters");
        break;
    }
}

static void *attach_and_end(void *unused) {
    void *env;
    (*vm)->AttachCurrentThreadAsDaemon(vm, &env, NULL);
    return NULL;
}

void Java_Corners_leaveThreadsAttached(JNIEnv *env, jclass class) {
    pthread_t threads[16];
    for (int i = 0; i < 16; i++) pthread_create(&threads[i], NULL, attach_and_end, NULL);
    for (int i = 0; i < 16; i++) pthread_join(threads[i], NULL);
}

static pthread_key_t last_words;
static jclass corners;

static void call_work(const char *name) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    (*env)->CallStaticVoidMethod(env, corners, (*env)->GetStaticMethodID(env, corners, name, "()V"));
}

/* Waits for the second round of destructors, by which the other libraries have dropped their thread-locals. */
static void at_thread_end(void *round) {
    if (round == (void *) 1) {
        pthread_setspecific(last_words, (void *) 2);
        return;
    }
    call_work("workLate");
    (*vm)->DetachCurrentThread(vm);
}

static void *work_and_end(void *unused) {
    call_work("workEarly");
    pthread_key_create(&last_words, at_thread_end);
    pthread_setspecific(last_words, (void *) 1);
    return NULL;
}

void Java_Corners_workInDestructor(JNIEnv *env, jclass class) {
    pthread_t thread;
    corners = (*env)->NewGlobalRef(env, class);
    pthread_create(&thread, NULL, work_and_end, NULL);
    pthread_join(thread, NULL);
}
