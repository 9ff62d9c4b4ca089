import java.lang.invoke.MethodType;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;

/** Prints the class, name and descriptor of each {@code @IntrinsicCandidate} of {@code java.base}. */
public class Candidates {
    static boolean isCandidate(Executable member) {
        return Stream.of(member.getAnnotations()).anyMatch(it -> it.annotationType().getSimpleName().equals("IntrinsicCandidate"));
    }

    static void print(String holder) throws ClassNotFoundException {
        Class<?> type = Class.forName(holder.replace('/', '.'), false, null);
        for (Executable[] members : new Executable[][] {type.getDeclaredConstructors(), type.getDeclaredMethods()}) {
            for (Executable member : members) {
                if (member.isSynthetic() || !isCandidate(member)) continue;
                Class<?> result = member instanceof Method method ? method.getReturnType() : void.class;
                String descriptor = MethodType.methodType(result, member.getParameterTypes()).descriptorString();
                System.out.println(holder + " " + (member instanceof Method ? member.getName() : "<init>") + " " + descriptor);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (ModuleReader module = ModuleFinder.ofSystem().find("java.base").orElseThrow().open()) {
            for (String file : module.list().filter(name -> name.endsWith(".class")).toList()) {
                String bytes = new String(module.open(file).orElseThrow().readAllBytes(), StandardCharsets.ISO_8859_1);
                if (bytes.contains("/IntrinsicCandidate;")) print(file.substring(0, file.length() - ".class".length()));
            }
        }
    }
}
