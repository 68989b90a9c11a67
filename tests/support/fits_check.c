#include "support/fits_check.h"

#include <sys/stat.h>

static void require(int status, const char *subject)
{
    char words[FLEN_STATUS];
    fits_get_errstatus(status, words);
    if (status != 0)
        fail_because("%s: %s", subject, words);
}

fitsfile *written_open(const char *path)
{
    fitsfile *file = NULL;
    int status = 0, count = 0;
    LONGLONG header = 0, data = 0, end = 0;
    fits_open_diskfile(&file, path, READONLY, &status);
    require(status, path);
    fits_get_num_hdus(file, &count, &status);
    fits_movabs_hdu(file, count, NULL, &status);
    fits_get_hduaddrll(file, &header, &data, &end, &status);
    require(status, path);
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_true(about.st_size >= end);
    return file;
}

void written_close(fitsfile *file)
{
    int status = 0;
    require(fits_close_file(file, &status), "closing");
}

card_text written_text(fitsfile *file, const char *key)
{
    card_text value;
    int status = 0;
    require(fits_read_key_str(file, key, value.text, NULL, &status), key);
    return value;
}

double written_number(fitsfile *file, const char *key)
{
    double value = 0;
    int status = 0;
    require(fits_read_key_dbl(file, key, &value, NULL, &status), key);
    return value;
}

void written_cell(fitsfile *file, const char *column, long long row, double *values, size_t count)
{
    int status = 0, number = 0;
    LONGLONG repeat = 0;
    fits_get_colnum(file, CASESEN, (char *)column, &number, &status);
    fits_get_coltypell(file, number, NULL, &repeat, NULL, &status);
    fits_read_col_dbl(file, number, row + 1, 1, (LONGLONG)count, 0, values, NULL, &status);
    require(status, column);
    assert_int_equal(repeat, count);
}

double written_value(fitsfile *file, const char *column, long long row)
{
    double value = 0;
    written_cell(file, column, row, &value, 1);
    return value;
}
