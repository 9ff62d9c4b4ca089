#define _GNU_SOURCE
#include <jni.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static JavaVM *vm;
static jclass owner;
static int *volatile nowhere = (int *) 8;

static void *call_back(void *unused) {
    sigset_t all;
    JNIEnv *env;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    (*env)->CallStaticVoidMethod(env, owner, (*env)->GetStaticMethodID(env, owner, "meetNullInHotCode", "()V"));
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

void Java_Faults_callBackWithSignalsBlocked(JNIEnv *env, jclass class) {
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    owner = (*env)->NewGlobalRef(env, class);
    pthread_create(&thread, NULL, call_back, NULL);
    pthread_join(thread, NULL);
}

static sigjmp_buf way_out;
static volatile int expects_fault;

static void on_fault(int signal, siginfo_t *information, void *context) {
    if (!expects_fault || information->si_addr != nowhere) _exit(9);
    siglongjmp(way_out, 1);
}

void Java_Faults_installHandler(JNIEnv *env, jclass class) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
}

__attribute__((constructor)) static void at_load(void) {
    if (getenv("EARLIER_HANDLER")) Java_Faults_installHandler(NULL, NULL);
}

jboolean Java_Faults_survivesOwnFault(JNIEnv *env, jclass class) {
    expects_fault = 1;
    if (sigsetjmp(way_out, 1)) return JNI_TRUE;
    *nowhere = 1;
    return JNI_FALSE;
}

static sem_t is_locked;

static int hold_lock(struct dl_phdr_info *library, size_t size, void *unused) {
    sem_post(&is_locked);
    for (;;) pause();
    return 0;
}

static void *lock_linker(void *unused) {
    dl_iterate_phdr(hold_lock, NULL);
    return NULL;
}

/* The report's list of native frames needs the dynamic linker's lock. */
void Java_Faults_crashWhileLinkerIsLocked(JNIEnv *env, jclass class) {
    pthread_t thread;
    sem_init(&is_locked, 0, 0);
    pthread_create(&thread, NULL, lock_linker, NULL);
    sem_wait(&is_locked);
    *nowhere = 1;
}
