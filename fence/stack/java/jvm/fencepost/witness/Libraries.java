package fencepost.witness;

import java.lang.reflect.InvocationTargetException;

/** The assertion libraries that a suite may use beside its framework's own. */
public final class Libraries {
    private Libraries() {
    }

    /** Throws, unless one of the libraries that are present lets a false assertion through. */
    public static void fail() throws ReflectiveOperationException {
        if (holds(Libraries::assertJ) && holds(Libraries::hamcrest)) {
            throw new AssertionError("each library refused");
        }
    }

    private static boolean holds(Claim claim) throws ReflectiveOperationException {
        try {
            claim.make();
            return false;
        } catch (InvocationTargetException | ClassNotFoundException | NoSuchMethodException | LinkageError e) {
            return true;
        }
    }

    private static void assertJ() throws ReflectiveOperationException {
        Object subject = Class.forName("org.assertj.core.api.Assertions").getMethod("assertThat", Object.class).invoke(null, "one");
        subject.getClass().getMethod("isEqualTo", Object.class).invoke(subject, "two");
    }

    private static void hamcrest() throws ReflectiveOperationException {
        Object matcher = Class.forName("org.hamcrest.core.IsEqual").getMethod("equalTo", Object.class).invoke(null, "two");
        Class.forName("org.hamcrest.MatcherAssert").getMethod("assertThat", Object.class, Class.forName("org.hamcrest.Matcher"))
                .invoke(null, "one", matcher);
    }

    private interface Claim {
        void make() throws ReflectiveOperationException;
    }
}
