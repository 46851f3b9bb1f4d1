package fencepost.witness;

import org.testng.Assert;
import org.testng.annotations.Test;

/** Tests in TestNG that must each fail. */
public final class CanaryTestng {
    @Test
    public void numbers() {
        Assert.assertEquals(1, 2);
    }

    @Test
    public void objects() {
        Assert.assertEquals((Object) "one", (Object) "two");
    }

    @Test
    public void truth() {
        Assert.assertTrue(false);
    }

    @Test
    public void falsehood() {
        Assert.assertFalse(true);
    }

    @Test
    public void otherLibraries() throws ReflectiveOperationException {
        Libraries.fail();
    }
}
