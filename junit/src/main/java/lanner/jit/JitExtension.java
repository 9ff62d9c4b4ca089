package lanner.jit;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/** What {@link JitTest} adds to a test. Name it in {@code @ExtendWith} for other kinds, such as parameterized ones. */
public final class JitExtension implements ExecutionCondition, ParameterResolver, AfterEachCallback {
    private static final Namespace NAMESPACE = Namespace.create(JitExtension.class);

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        String vm = System.getProperty("java.vm.name", "");
        return vm.startsWith("Lanner")
                ? ConditionEvaluationResult.enabled("This JVM is Lanner")
                : ConditionEvaluationResult.disabled("A JIT test needs Lanner, and this JVM is " + vm);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Jit.class;
    }

    @Override
    public Jit resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (context.getTestMethod().isEmpty()) {
            throw new ParameterResolutionException("A Jit lasts for one test: make it a parameter of the test method");
        }
        return context.getStore(NAMESPACE)
                .getOrComputeIfAbsent(Jit.class, key -> new Jit(Snapshots.of(context)), Jit.class);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Jit jit = context.getStore(NAMESPACE).remove(Jit.class, Jit.class);
        if (jit != null) {
            jit.end();
        }
    }
}
