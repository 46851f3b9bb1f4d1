package fencepost.witness;

import fencepost.channel.Channel;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.Test;
import org.junit.experimental.categories.Category;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** The witness for JUnit 4, which also runs tests in JUnit 3's style. */
final class JUnit4 extends Witness {
    private JUnit4(Channel channel) {
        super(channel);
    }

    public static void main(String[] args) throws Exception {
        new JUnit4(new Channel()).attend();
    }

    @Override
    void runSuite(List<Class<?>> classes, Report report) throws ReflectiveOperationException {
        JUnitCore core = new JUnitCore();
        for (String name : channel.items("listeners")) {
            core.addListener(Class.forName(name).asSubclass(RunListener.class).getConstructor().newInstance());
        }
        for (Class<?> type : classes) {
            if (holdsTests(type)) {
                Runner runner = Request.aClass(type).getRunner();
                if (new Selection(report).narrow(runner)) {
                    run(core, runner, report);
                }
            }
        }
    }

    @Override
    void runCanary(Class<?> canary, Report report) {
        run(new JUnitCore(), Request.aClass(canary).getRunner(), report);
    }

    private static void run(JUnitCore core, Runner runner, Report report) {
        Listener listener = new Listener(report);
        leaves(runner.getDescription()).forEach(listener::announce);
        core.addListener(listener);
        core.run(runner);
        core.removeListener(listener);
    }

    private static boolean holdsTests(Class<?> type) {
        if (type.isAnnotationPresent(RunWith.class) && !Modifier.isAbstract(type.getModifiers())
                || Arrays.stream(type.getMethods()).anyMatch(JUnit4::isSuiteMethod)) {
            return true;
        }
        boolean found = junit.framework.Test.class.isAssignableFrom(type);
        for (Class<?> above = type; above != null; above = above.getSuperclass()) {
            found |= Arrays.stream(above.getDeclaredMethods()).anyMatch(method -> method.isAnnotationPresent(Test.class));
        }
        return found && !Modifier.isAbstract(type.getModifiers());
    }

    private static boolean isSuiteMethod(Method method) {
        return "suite".equals(method.getName()) && Modifier.isStatic(method.getModifiers())
                && junit.framework.Test.class.isAssignableFrom(method.getReturnType());
    }

    private static List<Description> leaves(Description top) {
        List<Description> leaves = new ArrayList<>();
        if (isMethod(top)) {
            leaves.add(top);
        }
        top.getChildren().forEach(child -> leaves.addAll(leaves(child)));
        return leaves;
    }

    private static boolean isMethod(Description test) {
        return test.isTest() && test.getMethodName() != null;
    }

    /** Returns a test's method, less the parameters that a runner may have put after it. */
    private static String methodOf(Description test) {
        return test.getMethodName().replaceFirst("(?s)(?<=\\w)[\\[(].*", "");
    }

    private static String nameOf(Description test) {
        return test.getClassName() + "#" + methodOf(test);
    }

    /** Keeps the tests that the host asks for, in the categories that the project does. */
    private final class Selection extends Filter {
        private final Report report;

        Selection(Report report) {
            this.report = report;
        }

        boolean narrow(Runner runner) {
            try {
                if (!leaves(runner.getDescription()).stream().allMatch(this::shouldRun)) {
                    apply(runner);
                }
                return true;
            } catch (NoTestsRemainException e) {
                return false;
            }
        }

        @Override
        public boolean shouldRun(Description test) {
            if (!isMethod(test)) {
                return leaves(test).stream().anyMatch(this::shouldRun);
            }
            String groups = channel.first("groups");
            if (!groups.isEmpty() && !isIn(test, groups) || isIn(test, channel.first("excludedGroups"))) {
                report.excluded(nameOf(test));
                return false;
            }
            return report.wants(nameOf(test)) || "initializationError".equals(methodOf(test));
        }

        private boolean isIn(Description test, String groups) {
            if (groups.isEmpty()) {
                return false;
            }
            Deque<Class<?>> categories = new ArrayDeque<>();
            Category inherited = test.getTestClass() == null ? null : test.getTestClass().getAnnotation(Category.class);
            for (Category category : Arrays.asList(test.getAnnotation(Category.class), inherited)) {
                Collections.addAll(categories, category == null ? new Class<?>[0] : category.value());
            }
            for (Class<?> category = categories.poll(); category != null; category = categories.poll()) {
                for (String group : groups.trim().split("\\s*(,|\\|\\||\\bOR\\b)\\s*")) {
                    if (("." + category.getName()).endsWith("." + group.replaceFirst("\\.class$", ""))) {
                        return true;
                    }
                }
                Collections.addAll(categories, category.getInterfaces());
                if (category.getSuperclass() != null) {
                    categories.add(category.getSuperclass());
                }
            }
            return false;
        }

        @Override
        public String describe() {
            return "the tests selected";
        }
    }

    private static final class Listener extends RunListener {
        private final Report report;
        // Two cases can have the same description; they run in the order announced.
        private final Map<Description, Deque<Report.Entry>> waiting = new HashMap<>();
        private final Map<Description, Report.Entry> current = new HashMap<>();

        Listener(Report report) {
            this.report = report;
        }

        private Report.Entry add(Description test) {
            return report.add(nameOf(test), test.getMethodName().substring(methodOf(test).length()));
        }

        void announce(Description test) {
            waiting.computeIfAbsent(test, key -> new ArrayDeque<>()).add(add(test));
        }

        private Report.Entry next(Description test) {
            Report.Entry entry = waiting.getOrDefault(test, new ArrayDeque<>()).poll();
            current.put(test, entry == null ? add(test) : entry);
            return current.get(test);
        }

        private void each(Description top, Consumer<Report.Entry> action) {
            leaves(top).forEach(test -> action.accept(current.containsKey(test) ? current.get(test) : next(test)));
        }

        @Override
        public void testStarted(Description test) {
            leaves(test).forEach(leaf -> next(leaf).started());
        }

        @Override
        public void testFinished(Description test) {
            each(test, Report.Entry::passed);
        }

        @Override
        public void testFailure(Failure failure) {
            Description test = failure.getDescription();
            if (leaves(test).isEmpty() || "initializationError".equals(test.getMethodName())) {
                report.failedAsAWhole(test.getClassName(), failure.getException());
            }
            each(test, entry -> entry.failed(failure.getException()));
        }

        @Override
        public void testAssumptionFailure(Failure failure) {
            each(failure.getDescription(), entry -> entry.aborted(failure.getException()));
        }

        @Override
        public void testIgnored(Description test) {
            if (leaves(test).isEmpty()) {
                report.excluded(test.getClassName());
            }
            leaves(test).forEach(leaf -> next(leaf).disabled("@Ignore"));
        }
    }
}
