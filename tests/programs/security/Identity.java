// Who code runs as, while it gets hot enough for doPrivileged to be inlined and its context to be optimized.
import java.security.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

import javax.security.auth.Subject;
import javax.security.auth.x500.X500Principal;

@SuppressWarnings("removal")
public class Identity {
    static final Subject ALICE = named("alice"), BOB = named("bob");
    static volatile Object sink;

    static Subject named(String name) {
        return new Subject(true, Set.of(new X500Principal("CN=" + name)), Set.of(), Set.of());
    }

    static Subject current() {
        sink = new int[64];
        return Subject.getSubject(AccessController.getContext());
    }

    static <T> T as(Subject subject, PrivilegedAction<T> action) {
        return Subject.doAs(subject, action);
    }

    static Subject plain() {
        return as(ALICE, Identity::current);
    }

    static Subject nested() {
        return as(ALICE, () -> as(BOB, Identity::current));
    }

    static Subject afterNested() {
        return as(ALICE, () -> as(BOB, () -> 1) == 1 ? current() : null);
    }

    static Subject cutOff() {
        return as(ALICE, () -> AccessController.doPrivileged((PrivilegedAction<Subject>) Identity::current));
    }

    static Subject withCombiner() {
        return as(BOB, () -> AccessController.doPrivilegedWithCombiner((PrivilegedAction<Subject>) Identity::current));
    }

    static Subject captured() {
        AccessControlContext context = as(ALICE, AccessController::getContext);
        return AccessController.doPrivileged((PrivilegedAction<Subject>) Identity::current, context);
    }

    static Subject afterThrow() {
        try {
            Subject.doAsPrivileged(
                    BOB,
                    (PrivilegedExceptionAction<Void>)
                            () -> {
                                throw new Exception(current() == BOB ? "bob" : "another");
                            },
                    null);
            return ALICE;
        } catch (PrivilegedActionException e) {
            return e.getCause().getMessage().equals("bob") ? current() : ALICE;
        }
    }

    static String name(Subject subject) {
        return subject == null ? "nobody" : subject.getPrincipals().iterator().next().getName();
    }

    static void report(String what, Supplier<Subject> question) {
        Set<Subject> answers = Collections.newSetFromMap(new IdentityHashMap<>());
        for (int i = 0; i < 12_000; i++) answers.add(question.get());
        System.out.println(what + ": " + answers.stream().map(Identity::name).sorted().toList());
    }

    public static void main(String[] args) throws Exception {
        report("outside", Identity::current);
        report("plain", Identity::plain);
        report("nested", Identity::nested);
        report("after nested", Identity::afterNested);
        report("cut off", Identity::cutOff);
        report("with combiner", Identity::withCombiner);
        report("captured", Identity::captured);
        report("after a throw", Identity::afterThrow);
        FutureTask<Subject> task = new FutureTask<>(Identity::current);
        as(BOB, () -> new Thread(task)).start();
        System.out.println("inherited: " + name(task.get()));
    }
}
