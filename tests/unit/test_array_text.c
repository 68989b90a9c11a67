/* Vectors and matrices as text, from memory. The expected values are the compiler's. */
#include <float.h>
#include <math.h>

#include "array/text.h"
#include "unit/test_array_files.h"

/* From a block of just that size, so that the sanitizers see a read past its end. */
static int parse(const char *text, size_t size, aom_array *array, aom_error *error)
{
    char *exact = malloc(size + (size == 0));
    assert_non_null(exact);
    memcpy(exact, text, size);
    int code = aom_text_parse(exact, size, array, error);
    free(exact);
    return code;
}

static void assert_parses(const char *text, const char *shape, const double *values)
{
    aom_error error;
    aom_array array;
    if (parse(text, strlen(text), &array, &error) != 0)
        fail_because("%.200s: %s", text, error.message);
    assert_int_equal(array.type, AOM_FLOAT64);
    assert_shape(array.shape, shape);
    assert_memory_equal(array.data, values, aom_shape_count(&array.shape) * sizeof *values);
    aom_array_free(&array);
}

static void assert_all_refused(const char *const (*cases)[3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        aom_error error;
        aom_array array;
        if (parse(cases[i][0], strlen(cases[i][0]), &array, &error) == 0)
            fail_because("%s was accepted", cases[i][0]);
        assert_null(array.data);
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
}

static void every_form_of_a_matrix_gives_the_same(void **state)
{
    static const char *const forms[] = {
        "0.1 -2.25 3\n4e-3 50 1234.5\n",
        "0.1,-2.25,3\n4e-3,50,1234.5\n",
        "0.1, -2.25, 3\n4e-3 ,\t50 , 1234.5\n",
        "0.1\t-2.25\t3\n4e-3\t50\t1234.5\n",
        "0.1;-2.25;3\n4e-3;50;1234.5\n",
        "0.1 | -2.25 | 3\n4e-3 | 50 | 1234.5\n",
        "0,1;-2,25;3\n4,0E-03;50;1234,5\n",
        "0,1\t-2,25\t3\n0,004\t50\t1234,5\n",
        "0,1 -2,25 3\n0,004 50 1234,5\n",
        "\"0,1\",\"-2,25\",3\n\"0,004\",50,\"1234,5\"\n",
        "   .1   -2.25  +3.\n 4.0D-03 \t 5E1  1234.5  \n",
        "0.1,-2.25,3\r\n4e-3,50,1234.5\r\n",
        "0.1,-2.25,3\r4e-3,50,1234.5\r",
        "0.1,-2.25,3\r\r\n4e-3,50,1234.5\r\r\n",
        "\357\273\2770.1,-2.25,3\n4e-3,50,1234.5\n",
        "\357\273\277\303\211t\303\251 2024;;\r\na;b;c\r\n0,1;-2,25;3\r\n0,004;50;1234,5\r\n",
        "R\351ponse\n0.1 -2.25 3\n4e-3 50 1234.5\n",
        "2024-05-01 calibration, run 7\n\n0.1,-2.25,3\n4e-3,50,1234.5\n",
        "mode 1,mode 2,\"mode 3, last\"\n[nm],[nm],[nm]\n0.1,-2.25,3\n4e-3,50,1234.5\n",
        "# 1 2 3\n% 4 5 6\n0.1 -2.25 3 # first\n\n  \n4e-3 50 1234.5\n# end",
        "#!\n####\n### NVIDIA\n#NVIDIA\n#Really?\n0.1 -2.25 3\n4e-3 50 1234.5\n",
        "sep=;\n0,1;-2,25;3\n0,004;50;1234,5\n",
        ",,,,\n,0.1,-2.25,3,\n,4e-3,50,1234.5,\n,,,,\n",
    };
    (void)state;
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_parses(forms[i], "(2, 3)", (double[]){0.1, -2.25, 3, 4e-3, 50, 1234.5});
}

static void one_row_or_column_is_a_vector(void **state)
{
    static const char *const forms[] = {
        "2\n-1.5\n3.05\n",
        "2,-1.5,3.05\n",
        "Flat 2024\n\n2\r\r\n# c\n-1.5\r\r\n3.05\n\n",
        "offset\n2\n-1.5\n3.05\n",
        "2;-1,5;3,05\n",
        "2\n-1,5\n3,05\n",
        "2;\n-1,5;\n3,05;\n",
        "2\n\"-1,5\"\n\"3,05\"\n",
    };
    (void)state;
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_parses(forms[i], "(3,)", (double[]){2, -1.5, 3.05});
    assert_parses("7\n", "(1,)", (double[]){7});
}

static void values_are_rounded_correctly(void **state)
{
    (void)state;
    assert_parses("1.7976931348623157e308 4.9e-324 1e-999 -0 9007199254740993 NaN -Inf infinity\n",
                  "(8,)",
                  (double[]){DBL_MAX, DBL_TRUE_MIN, 0, -0.0, 0x1p53, NAN, -INFINITY, INFINITY});
}

static void what_could_mean_two_things_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"a;b\n5;1,234\n2,500;7\n", "line 2: \"1,234\" could have three decimals", "\"1,2340\""},
        {"5\t1,234\n", "line 1: \"1,234\"", "thousands"},
        {"5,\"1,234\"\n", "line 1: \"1,234\"", "thousands"},
        {"5;1.234\n", "line 1: \"1.234\"", "thousands"},
        {"1,234\n", "line 1: \"1,234\" could be one number or two", "sep=;"},
        {"1,5\n2,25\n", "line 1: \"1,5\" could be one number or two", "sep=,"},
        {"Flat, in nm\n7\n2,25\n", "line 3: \"2,25\"", "sep=;"},
        {"1,000\n2,500\n", "line 1: \"1,000\"", "thousands"},
        {"1,5,2,05\n", "line 1, value 4: \"05\"", "semicolons"},
        {"0,5, 1,25, 2,5\n", "line 1 has a comma without a space", "sep=,"},
        {"1,5;2\n3;4.5\n", "line 1 has \"1,5\" and line 2 has \"4.5\"", "one decimal mark"},
        {"0,1,2\n.5,.25,.5\n", "line 1 counts from 0 to 2", "start the line with #"},
        {"t\n1 2 3\n.5 .25 .5\n", "line 2 counts from 1 to 3", "with decimals"},
        {"n,a\n0,.5\n1,.25\n2,.5\n", "from line 2 on, the first column counts", "index=False"},
        {"1.5,x,3\n4,5,6\n", "line 1 has \"x\" among numbers", "header or a damaged row"},
        {"mode 10 20\n4 5 6\n", "line 1 has \"mode\"", "start the line with #"},
    };
    (void)state;
    assert_all_refused(cases, COUNT(cases));
}

static void each_remedy_works(void **state)
{
    (void)state;
    assert_parses("5;1,2340\n2,500;7\n", "(2, 2)", (double[]){5, 1.234, 2.5, 7});
    assert_parses("sep=;\n1,5\n2,25\n", "(2,)", (double[]){1.5, 2.25});
    assert_parses("sep=,\n1,5\n2,05\n", "(2, 2)", (double[]){1, 5, 2, 5});
    assert_parses("sep=,\n1,5, 2\n", "(3,)", (double[]){1, 5, 2});
    assert_parses(" 1,-5, 2\n", "(3,)", (double[]){1, -5, 2});
    assert_parses("x,y\n1,5\n2,25\n", "(2, 2)", (double[]){1, 5, 2, 25});
    assert_parses("1,5\n2,-25\n", "(2, 2)", (double[]){1, 5, 2, -25});
    assert_parses("#0,1,2\n.5,.25,.5\n", "(3,)", (double[]){.5, .25, .5});
    assert_parses("0.0,1,2\n.5,.25,.5\n", "(2, 3)", (double[]){0, 1, 2, .5, .25, .5});
    assert_parses("1,2,3\n4,5,6\n", "(2, 3)", (double[]){1, 2, 3, 4, 5, 6});
    assert_parses("1.234 5.678\n", "(2,)", (double[]){1.234, 5.678});
}

static void faults_are_named_with_their_line(void **state)
{
    static const char *const cases[][3] = {
        {"1 2 3\r\n\r\n4 5\r\n", "line 3 has 2 values, but line 1 has 3", "every row as many"},
        {"1,2,3\r4,5,6,7\r", "line 2 has 4 values", "line 1 has 3"},
        {"1,2,3\n4,,6\n", "line 2: column 2 is empty", "fill it in"},
        {"1\t\t3\n\t5\t6\n", "line 1: column 2 is empty", ""},
        {"1,2,\n,5,6\n", "line 2: column 1 is empty", ""},
        {",0,1\n0,.5,.5\n", "line 1: column 1 is empty", "index=False"},
        {"1,2,3\n,,\n4,5,6\n", "line 2 has only empty cells", ""},
        {"1.5\n\"\"\n2\n", "line 2, value 1: \"\" is not a number", ""},
        {"1 2\n3 4nm\n", "line 2, value 2: \"4nm\" is not a number", "without units"},
        {"1 2\nTotal 3\n", "line 2, value 1: \"Total\"", "start the line with #"},
        {"1;1.234,5\n", "\"1.234,5\" is not a number", "thousands"},
        {"1;1 234\n", "\"1 234\" is not a number", "thousands"},
        {"1 0x10\n", "\"0x10\" is not a number", ""},
        {"1 2e\n", "\"2e\" is not a number", ""},
        {"1 1.#INF\n", "\"1.#INF\" is not a number", ""},
        {"1 1e999\n", "line 1, value 2: \"1e999\" is too large", ""},
        /* None of these first lines may pass for a title or a comment. */
        {"1.O\n2\n", "line 1, value 1: \"1.O\"", ""},
        {"5 nm\n2\n", "line 1 has \"nm\" among numbers", ""},
        {"about 0.5\n2\n", "line 1 has \"about\" among numbers", ""},
        {"\357\274\221\n2\n", "line 1, value 1", ""},
        {"1.5\n\n2\n", "line 2 is blank", "missing"},
        {"NA\n2\n", "line 1, value 1: \"NA\"", ""},
        {"#N/A\n2\n", "line 1, value 1: \"#N/A\"", ""},
        {"#DIV/0!,1.5\n2,3\n", "line 1, value 1: \"#DIV/0!\"", ""},
        {"#WERT!;1,5\n2;3\n", "line 1, value 1: \"#WERT!\"", ""},
        {"1,5;2\n#NV;3\n4;5\n", "line 2, value 1: \"#NV\"", ""},
        {"0.5\n#\302\277NOMBRE?\n2\n", "line 2, value 1: \"#", "NOMBRE?"},
        {"0.5 1 #VALEUR!\n", "line 1, value 3: \"#VALEUR!\"", ""},
        {"1.5,2\n####,3\n4,5\n", "line 2, value 1: \"####\"", ""},
        {"-nan(ind)\n2\n", "line 1, value 1: \"-nan(ind)\"", ""},
        {"Err:502\n2\n", "line 1, value 1: \"Err:502\"", ""},
        {"\342\210\2221.5\n2\n", "line 1, value 1: \"\\xe2\\x88\\x921.5\"", ""},
        {"a,1,2\nb,3,4\n", "every line up to 2 has a word, such as \"b\"", "labels"},
        {"1 2\n3 \033[2J\n", "line 2 has the byte 0x1b", ""},
        {"# nothing\n\n", "holds no numbers", ""},
        {"", "holds no numbers", ""},
    };
    (void)state;
    assert_all_refused(cases, COUNT(cases));
}

static void a_cut_within_a_line_is_refused(void **state)
{
    static const char text[] = "0.125,-2.5e-10,3.75\n4.25,5.5,6.125\n";
    (void)state;
    for (size_t size = 1; size < strlen(text); size++) {
        aom_error error;
        aom_array array;
        if (text[size - 1] == '\n')
            continue;
        assert_int_equal(parse(text, size, &array, &error), EINVAL);
        assert_contains(error.message, "may be truncated");
    }
}

/* Each length of title moves the line breaks past the edges of the pieces that are read. */
static void long_lines_and_many_are_read_exactly(void **state)
{
    enum {
        VALUES = 12000
    };
    static float drawn[VALUES];
    static double values[VALUES];
    static char text[VALUES * 28];
    (void)state;
    random_fill(&(uint64_t){1}, drawn, VALUES);
    for (int title = 1; title <= 28; title++) {
        size_t columns = title % 14 == 0 ? VALUES / 2 : 1;
        char *end = text + sprintf(text, "%*s\r\n", title, "t");
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = drawn[i] / 3.0;
            end += sprintf(end, "%+.17e%s", values[i], (i + 1) % columns ? "," : "\r\n");
        }
        assert_parses(text, columns == 1 ? "(12000,)" : "(2, 6000)", values);
        if (columns > 1)
            continue;
        memcpy(end, "x\r\n", 4);
        assert_all_refused(&(const char *const[3]){text, "line 12002,", ""}, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_a_matrix_gives_the_same),
        cmocka_unit_test(one_row_or_column_is_a_vector),
        cmocka_unit_test(values_are_rounded_correctly),
        cmocka_unit_test(what_could_mean_two_things_is_refused),
        cmocka_unit_test(each_remedy_works),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(a_cut_within_a_line_is_refused),
        cmocka_unit_test(long_lines_and_many_are_read_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
