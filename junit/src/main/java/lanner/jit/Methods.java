package lanner.jit;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the method that a test names. */
final class Methods {
    private static final String CONSTRUCTOR = "<init>";

    private Methods() {}

    /** Without parameter types, the only method of that name, or else the one that has no parameters. */
    static Executable find(Class<?> holder, String name, Class<?>... parameterTypes) {
        Executable[] declared = name.equals(CONSTRUCTOR) ? holder.getDeclaredConstructors() : holder.getDeclaredMethods();
        List<Executable> named = Stream.of(declared).filter(it -> simpleName(it).equals(name) && !isBridge(it)).toList();
        if (named.isEmpty()) {
            throw new IllegalArgumentException(holder.getName() + " declares no method " + name);
        }
        if (named.size() == 1 && parameterTypes.length == 0) {
            return named.get(0);
        }
        for (Executable method : named) {
            if (Arrays.equals(method.getParameterTypes(), parameterTypes)) {
                return method;
            }
        }
        String choices = named.stream().map(Methods::parameters).sorted().collect(Collectors.joining(", "));
        throw new IllegalArgumentException("Give the parameter types of " + name(named.get(0)) + ", out of " + choices);
    }

    static Executable findWithBytecode(Class<?> holder, String name, Class<?>... parameterTypes) {
        Executable method = find(holder, name, parameterTypes);
        if (Modifier.isAbstract(method.getModifiers()) || Modifier.isNative(method.getModifiers())) {
            throw new IllegalArgumentException(name(method) + " is abstract or native, so it has no bytecode to compile");
        }
        return method;
    }

    /** As the JIT's logs spell it. */
    static String name(Executable method) {
        return method.getDeclaringClass().getName() + "::" + simpleName(method);
    }

    private static String simpleName(Executable method) {
        return method instanceof Constructor ? CONSTRUCTOR : method.getName();
    }

    private static boolean isBridge(Executable executable) {
        return executable instanceof Method method && method.isBridge();
    }

    private static String parameters(Executable method) {
        return Stream.of(method.getParameterTypes()).map(Class::getTypeName).collect(Collectors.joining(", ", "(", ")"));
    }
}
